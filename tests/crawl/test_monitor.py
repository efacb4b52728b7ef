from types import SimpleNamespace

from focuscrawl.engine.monitor import WorkMonitor


def test_only_work_that_has_itself_taken_a_while_prints_a_line(monkeypatch):
    lines, clock = [], iter([0, 60, 60.5, 62])
    monitor = WorkMonitor(lines.append)
    monkeypatch.setattr("focuscrawl.engine.monitor.time", SimpleNamespace(monotonic=clock.__next__))
    monitor.report("Queueing", 0, 1)
    for done in range(3):
        monitor.report("Judging", done, 3)
    assert lines == ["Judging: 2 of 3."]
