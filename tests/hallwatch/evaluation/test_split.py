from datetime import date
from zoneinfo import ZoneInfo

from hallwatch.evaluation.split import clock, longest_stretch, split_after, whole_days
from hallwatch.events import ON, Event

LONDON = ZoneInfo("Europe/London")


def readings(days, hours=(0, 12)):
    return [Event(clock(date(2024, 3, day), hour, LONDON), "hall", ON) for day in days for hour in hours]


def test_only_a_calendar_day_without_readings_breaks_a_stretch():
    longer = readings([5]) + readings([6], [1]) + readings([7], [23]) + readings([8])
    assert longest_stretch(readings([1, 2, 3]) + longer + readings([10]), LONDON) == longer


def test_training_takes_whole_days_and_the_test_takes_all_that_follows():
    events = readings(range(20, 32))
    split = split_after(events, 7, LONDON)
    assert whole_days(events, LONDON) == 10
    assert split.history == readings(range(21, 28))
    assert split.test == readings(range(28, 32))
    assert split.days() == [date(2024, 3, day) for day in range(28, 32)]


def test_hours_are_those_of_the_clock_on_the_day_that_it_changes():
    day = date(2024, 3, 31)
    assert clock(day, 24, LONDON) - clock(day, 0, LONDON) == 23 * 3600
