from focuscrawl.job.store import open_job

MEGABYTE = 1024 * 1024


def test_the_log_starts_over_during_a_crawl_and_is_gone_after_it(tmp_path, monkeypatch):
    monkeypatch.setattr("focuscrawl.job.db.wal._PAUSE_SECONDS", 0)
    log = tmp_path / "job.sqlite-wal"
    with open_job(tmp_path, create=True) as job:
        assert job.database.claim()
        for number in range(100):
            with job.transaction():
                job.metadata.delivery(str(number % 10)).ids = bytes([number]) * (MEGABYTE // 10)
            if copying := job.database._checkpointer._copying:
                copying.result()
        assert log.stat().st_size < MEGABYTE
    assert not log.exists()
    with open_job(tmp_path) as job:
        assert job.metadata.delivery("9").ids == bytes([99]) * (MEGABYTE // 10)
