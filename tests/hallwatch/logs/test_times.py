import io
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hallwatch.errors import InputError
from hallwatch.events import Event
from hallwatch.logs.times import Clock
from hallwatch.logs.writing import write_events
from services.cli.options import parse_time

CHANGES = st.sampled_from(
    [
        ("Europe/London", "2024-03-31T01:00Z"),
        ("Europe/London", "2024-10-27T01:00Z"),
        ("Europe/London", "2024-07-01T00:00Z"),
        ("Australia/Lord_Howe", "2024-04-06T15:00Z"),
        ("America/St_Johns", "2010-11-07T02:31Z"),
        ("Asia/Kathmandu", "2024-01-01T00:00Z"),
    ]
)
SECONDS = st.floats(-5000, 5000) | st.sampled_from([-1e-7, -0.25, 0, 0.9999997, 1800, 3600])


@given(CHANGES, st.lists(SECONDS, min_size=1))
def test_times_are_written_as_isoformat_writes_them(change, seconds):
    zone, middle = ZoneInfo(change[0]), datetime.fromisoformat(change[1]).timestamp()
    times, stream = [middle + second for second in seconds], io.StringIO()
    write_events([Event(time, "hall", "ON") for time in times], stream, zone)
    expected = [f"{datetime.fromtimestamp(time, zone).isoformat()},hall,ON" for time in times]
    assert stream.getvalue().splitlines()[1:] == expected


@given(CHANGES, st.lists(st.integers(-5000, 5000) | st.integers(-200_000, 200_000), min_size=1))
def test_iso_times_are_read_like_any_other_spelling(change, seconds):
    zone, middle = ZoneInfo(change[0]), datetime.fromisoformat(change[1]).timestamp()
    moments = [datetime.fromtimestamp(middle + second, zone) for second in sorted(seconds)]
    iso, other = ([f"{moment:{day} %H:%M:%S}" for moment in moments] for day in ("%Y-%m-%d", "%d %b %Y"))
    assert Clock(zone).read(iso) == Clock(zone).read(other)


@pytest.mark.parametrize("text", ["2024-03-15 19:00", "2024-03-15T10:00Z", "2024-03-15T11:00:00+01:00"])
def test_an_options_time_is_in_the_sites_zone_unless_it_has_an_offset(text):
    assert parse_time(text, ZoneInfo("Asia/Tokyo")) == 1710496800


@pytest.mark.parametrize("text", ["", "tomorrow", "01/02/2024", "2024-04-31T10:00"])
def test_an_option_that_is_no_time_is_refused_with_an_example(text):
    with pytest.raises(InputError, match="write it like"):
        parse_time(text, ZoneInfo("UTC"))
