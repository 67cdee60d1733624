from datetime import date
from itertools import pairwise
from zoneinfo import ZoneInfo

from hypothesis import given
from hypothesis import strategies as st

from hallwatch.days import Day
from hallwatch.events import ON, Event
from hallwatch.home.episodes import episodes
from hallwatch.home.layout import Layout
from hallwatch.routines.summary import DailySummary
from hallwatch.simulation.examples import example_floorplan
from services.gateway.timeline import draw_day
from services.store import journal, observations, sites
from tests.mesh import simulated_home

PLAN = example_floorplan("flat")
LONDON = ZoneInfo("Europe/London")
MONDAY, CLOCKS_FORWARD, CLOCKS_BACK = (Day(date(2025, *when), LONDON) for when in ((1, 6), (3, 30), (10, 26)))


def drawn(day, moves, now_minutes=3000, changes=()):
    events = [Event(day.instant(minute), sensor, ON) for minute, sensor in moves]
    return draw_day(day, episodes(events, Layout(PLAN), day.between(-720, now_minutes)), changes)


def rooms(view):
    return [(stretch.start, stretch.end, stretch.room, stretch.moving) for stretch in view.rooms]


def test_a_day_shows_where_the_person_moved_stayed_and_was_out_up_to_now():
    moves = [
        (-61, "hall"),
        (-60, "bed"),
        (421, "kitchen"),
        (422, "fridge"),
        (423, "hall"),
        (425, "sofa"),
        (600, "hall"),
        (601, "front_door"),
        (721, "front_door"),
        (721.2, "entrance"),
        (722, "sofa"),
    ]
    view = drawn(MONDAY, moves, now_minutes=729, changes=[(MONDAY.instant(-60), "sleep"), (MONDAY.instant(421), "eat")])
    assert rooms(view) == [
        (0, 420, "bedroom", False),
        (420, 425, "kitchen", True),
        (425, 430, "living room", True),
        (430, 600, "living room", False),
        (600, 605, "hall", True),
        (605, 720, None, False),
        (720, 725, "hall", True),
        (725, 730, "living room", False),
    ]
    doing = [(stretch.start, stretch.end, stretch.activity) for stretch in view.activities]
    assert (doing, view.movements) == ([(0, 420, "sleep"), (420, 605, "eat"), (720, 730, "eat")], 9)


def test_the_day_follows_the_wall_clock_when_the_clocks_change():
    for day in (CLOCKS_FORWARD, CLOCKS_BACK):
        assert rooms(drawn(day, [(480, "kitchen")]))[0] == (480, 485, "kitchen", True)


@given(
    st.sampled_from([MONDAY, CLOCKS_FORWARD, CLOCKS_BACK]),
    st.lists(st.tuples(st.integers(-800, 2300), st.sampled_from(list(PLAN.sensors))), max_size=30),
)
def test_stretches_stay_inside_the_day_and_never_overlap(day, moves):
    edges = [
        edge
        for start, end, *_ in rooms(drawn(day, sorted(moves, key=lambda m: day.instant(m[0]))))
        for edge in (start, end)
    ]
    assert all(a <= b for a, b in pairwise([0, *edges, 1440]))


def test_the_timeline_routines_and_summaries_of_a_learned_home_are_served(rig):
    home = simulated_home()
    rig.add_site("flat", model=home.model)
    with rig.store.writing() as connection:
        journal.add_history(connection, "flat", home.past)
        for number in (7, 8):
            observations.add_summary(connection, "flat", DailySummary(day=date(2025, 1, number), text="As usual."))
    days = rig.owner.get("/api/sites/flat/timeline", params={"until": "2025-01-09", "days": 2}).json()
    assert [day["day"] for day in days] == ["2025-01-09", "2025-01-08"]
    assert {"bedroom", "bathroom", "kitchen"} <= {stretch["room"] for stretch in days[0]["rooms"]}
    summaries = rig.owner.get("/api/sites/flat/summaries").json()
    assert [it["day"] for it in summaries if it["text"] == "As usual."] == ["2025-01-08", "2025-01-07"]
    assert sum(it["minutes_in_bed"] is not None for it in summaries) >= 10  # Those come from the imported history.
    served = [routine["name"] for routine in rig.owner.get("/api/sites/flat/routines").json()]
    assert served == [routine.name for routine in home.model.routines.routines] != []


def test_naming_an_activity_installs_a_new_model_renames_the_past_and_cancels_no_training(rig):
    home = simulated_home()
    old = home.model.activity.names[0]
    rig.add_site("flat", model=home.model)
    with rig.store.writing() as connection:
        sites.change(connection, "flat", trained=None)
        observations.add_activities(connection, [("flat", 5.0, old)])
    path = "/api/sites/flat/activities/rename"
    names = rig.owner.post(path, json={"old": old, "new": "Crossword"}).json()["names"]
    assert ("Crossword" in names, old in names) == (True, False)
    assert rig.owner.post(path, json={"old": old, "new": "Again"}).status_code == 404
    with rig.store.reading() as connection:
        site = sites.get(connection, "flat")
        assert site.model == sites.model(connection, "flat", site.model).version != home.model.version
        assert (site.trained, observations.last_activity(connection, "flat")) == (None, (5.0, "Crossword"))
