from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from focuscrawl.errors import FocusCrawlError
from focuscrawl.export.filters import exact_time, parse_period, parse_time

RELEVANT = "formula greek new old packed structured"


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("", RELEVANT),
        ("--all", f"cars {RELEVANT}"),
        ("--threshold 0", f"cars {RELEVANT}"),
        ("--languages EL", "greek"),
        ("--site a.test", "new old structured"),
        ("--site http://BLOG.a.test/ --site b.test,nota.test", "formula greek new packed"),
        ("--site _.test", ""),
        ("--published 2019", "old"),
        ("--published 2020..", "new"),
        ("--published ..2024-03", "new old"),
        ("--published 2019..2024 --site blog.a.test", "new"),
        ("--fetched 1d", RELEVANT),
        ("--fetched ..2020", ""),
    ],
)
def test_filters(either_job, records, words, expected):
    names = sorted(record["url"].split("/")[-1] for record in records(either_job, *words.split()))
    assert names == expected.split()


def test_a_threshold_cuts_by_score(job, records):
    scores = sorted(record["score"] for record in records(job, "--all"))
    between = (scores[0] + scores[1]) / 2
    assert sorted(record["score"] for record in records(job, "--threshold", between)) == scores[1:]
    assert records(job, "--threshold", 1) == []


def test_an_empty_selection_says_what_there_is(job, export):
    assert "With --all and no other filter, there are 7" in export(job, "--site", "c.test").err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--since", "yesterday"], "--since cannot read 'yesterday' as a date. Write 2025"),
        (["--since", ""], "cannot read"),
        (["--fetched", "01/02/2024"], "cannot read '01/02/2024'"),
        (["--fetched", "2023-02-29"], "cannot read"),
        (["--published", "2024-00"], "cannot read"),
        (["--published", ".."], "cannot read"),
        (["--published", "2025..2024"], "ends before it starts"),
        (["--threshold", "nan"], "from 0 to 1"),
        (["--languages", "greek"], "ISO 639-1"),
        (["--site", "a.test/blog"], "takes a host name"),
        (["--site", ""], "takes a host name"),
        (["--key-terms", "0"], "1 or more"),
        (["-o", "a.warc", "--text", "markdown"], "Drop --text"),
    ],
)
def test_bad_values(job, export, words, message):
    assert message in export(job, *words, status=1).err


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("2024", (2024, 1, 1), (2025, 1, 1)),
        ("2024-2", (2024, 2, 1), (2024, 3, 1)),
        ("2024/12/31", (2024, 12, 31), (2025, 1, 1)),
        ("2024-01-01 12:00+02:00 .. 2024-12", (2024, 1, 1, 10), (2025, 1, 1)),
    ],
)
def test_a_period_includes_both_ends(text, start, end):
    expected = tuple(datetime(*parts, tzinfo=UTC).timestamp() for parts in (start, end))
    assert parse_period(text, "--fetched") == expected


@given(st.text("0129-/.:T Z+dh", max_size=24))
def test_any_text_is_a_period_or_a_clear_mistake(text):
    with suppress(FocusCrawlError):
        period = parse_period(text, "--fetched")
        assert period.start < period.end


@given(st.floats(1e9, 4e9))
def test_the_time_printed_for_the_next_export_is_never_late(seconds):
    assert seconds - 0.002 < parse_time(exact_time(seconds), "--since") <= seconds
