import pytest

from hallwatch.logs.reading import read_log


def log_of(tmp_path, *days_and_counts):
    rows = [f"{day} 10:{n // 60:02}:{n % 60:02},hall,ON" for day, count in days_and_counts for n in range(count)]
    (tmp_path / "log.csv").write_text("\n".join(["timestamp,sensor,state", *rows]))
    return read_log(tmp_path / "log.csv")


@pytest.mark.parametrize("day", ["1970-01-01", "2000-01-01", "2099-06-01"])
def test_a_reading_dated_far_from_the_rest_is_skipped_and_named(tmp_path, day):
    log = log_of(tmp_path, ("2024-03-01", 50), (day, 1))
    assert log.events == log_of(tmp_path, ("2024-03-01", 50)).events
    assert log.notices() == [f"skipped 1 reading dated far from the rest of the log, from 'hall' at {day} 10:00:00 UTC"]


def test_two_real_stretches_years_apart_are_both_kept(tmp_path):
    log = log_of(tmp_path, ("2021-03-01", 30), ("2024-03-01", 500))
    assert (len(log.events), log.notices()) == (530, [])
