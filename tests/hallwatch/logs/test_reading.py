import bz2
import gzip
import io
import lzma
import sqlite3
import zipfile
from contextlib import closing
from datetime import datetime
from zoneinfo import ZoneInfo

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hallwatch.errors import InputError
from hallwatch.events import Event
from hallwatch.logs import opening
from hallwatch.logs.mit import read_episodes
from hallwatch.logs.reading import read_log
from hallwatch.logs.writing import write_events

T = 1710496800.0  # 2024-03-15 10:00 UTC
HEAD = "timestamp,sensor,state\n"
A, B = "2024-03-15 10:00:00", "2024-03-15 10:00:05"
PLAIN = f"{HEAD}{A},hall,ON\n{B},hall,OFF\n"
EVENTS = [Event(T, "hall", "ON"), Event(T + 5, "hall", "OFF")]


@pytest.fixture
def read(tmp_path):
    def read(*contents, **options):
        for number, content in enumerate(contents):
            (tmp_path / f"{number}.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_log(tmp_path, **options)

    return read


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        *(module.compress(PLAIN.encode()) for module in (gzip, bz2, lzma)),
        "\ufeffMy export\r\n\r\n" + PLAIN.upper().replace("HALL", "hall").replace(",", ";").replace("\n", "\r\n"),
        f'{HEAD}"{B}","hall","clear"\n"{A}","hall","Detected"\n',
        PLAIN + PLAIN,
        f"{A} hall ON\n2024-03-15\t10:00:05\thall OFF\n",
        f"{HEAD}1710496800000,hall,1\n1710496805,hall,0\n",
        "date,time,sensor,message\n3/15/24,10:00 AM,hall,true\n3/15/24,10:00:05 AM,hall,false\n",
        f"start,end,sensor\n{A},{B},hall\n",
        f"time,hall,den\n2024-03-15 09:00,0,0\n{A},1,0\n2024-03-15 10:00:02,1,0\n{B},0,0\n",
        f'{{"ts":{T},"sensor":"hall","state":true}}\n{{"sensor":"hall","ts":"{B}","state":false}}\n',
        f"entity_id,state,last_changed\nhall,on,{A}Z\nhall,unavailable,{T + 1}\nhall,on,{T + 2}\nhall,off,{B}Z\n",
    ],
    ids=range(14),
)
def test_every_form_gives_the_same_events(read, content):
    log = read(content)
    assert (log.events, log.skipped) == (EVENTS, ())


def test_workbooks_and_zip_archives_are_read(read):
    book, sheet, archive = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    book.active.append(["Time", "Sensor", "State"])
    for time, state in ((A, True), (B, False)):
        book.active.append([datetime.fromisoformat(time), "hall", state])
    book.save(sheet)
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr("log.csv", PLAIN)
    assert read(sheet.getvalue()).events == read(archive.getvalue()).events == EVENTS


def test_a_running_recorder_is_read_untouched_and_without_its_lamps(tmp_path):
    database = sqlite3.connect(tmp_path / "ha.db")
    database.executescript(f"""
        PRAGMA journal_mode = WAL;
        CREATE TABLE states_meta (metadata_id, entity_id);
        CREATE TABLE states (metadata_id, state, last_changed_ts, last_updated_ts);
        INSERT INTO states_meta VALUES (1, 'binary_sensor.hall'), (2, 'light.hall');
        INSERT INTO states VALUES (1, 'on', NULL, {T}), (1, 'on', {T}, {T + 1}), (2, 'on', NULL, {T});""")
    for _ in ("running", "stopped"):
        before = sorted(tmp_path.iterdir())
        assert read_log(tmp_path / "ha.db").events == [Event(T, "binary_sensor.hall", "ON")]
        assert sorted(tmp_path.iterdir()) == before
        database.close()


def test_a_recorder_gives_alarms_and_meters_and_a_removed_entity_keeps_its_class(tmp_path):
    classes = {
        "binary_sensor.lumi_1": "door",
        "binary_sensor.lumi_2": "running",
        "binary_sensor.lumi_3": "smoke",
        "binary_sensor.hall_smoke": "smoke",
        "sensor.kettle_power": "power",
        "sensor.fridge_power": "power",
    }
    with closing(sqlite3.connect(tmp_path / "ha.db")) as database, database:
        database.executescript("""
            CREATE TABLE states_meta (metadata_id, entity_id);
            CREATE TABLE state_attributes (attributes_id, shared_attrs);
            CREATE TABLE states (metadata_id, attributes_id, state, last_changed_ts, last_updated_ts);
            INSERT INTO state_attributes VALUES (-1, '{}');""")
        for key, (entity, kind) in enumerate(classes.items()):
            database.execute("INSERT INTO states_meta VALUES (?, ?)", (key, entity))
            database.execute("INSERT INTO state_attributes VALUES (?, ?)", (key, f'{{"device_class":"{kind}"}}'))
            rows = (key, key, "on", T), (key, -1, None, T + 9)
            database.executemany("INSERT INTO states VALUES (?, ?, ?, NULL, ?)", rows)
    log = read_log(tmp_path / "ha.db")
    assert {e.sensor for e in log.events} == {"binary_sensor.lumi_1", "binary_sensor.hall_smoke", "sensor.kettle_power"}
    assert log.contacts == {"binary_sensor.lumi_1"}
    assert "3 of the entities" in log.notes[0]


def test_garbled_lines_are_skipped_and_numbered(read):
    log = read(f"{PLAIN}{B},hall,ONc\n008-03-15 10:00:09,hall,ON\n")
    assert (log.events, log.skipped[0].lines) == (EVENTS, (4, 5))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{HEAD}01/02/2024 10:00,hall,ON\n", "line 2.*--date-order"),
        (PLAIN + "junk,x,y\n" * 3, "line 4.*most of the file"),
        (f"id,location,date-time\na,hall,{A}\nb,hall,{B}\n", "2 homes"),
        (gzip.compress(PLAIN.encode())[:-9], "cut short"),
        (gzip.compress(b"0" * 5000), "larger than"),
        (bytes(range(256)) * 9, "line 2: a byte that is not UTF-8"),
    ],
    ids=range(6),
)
def test_what_cannot_be_read_safely_is_refused(read, monkeypatch, content, message):
    monkeypatch.setattr(opening, "MAX_BYTES", 4000)
    with pytest.raises(InputError, match=message):
        read(content)


def test_options_settle_columns_dates_and_homes(read):
    content = "a,b,c,home\nx,15/03/2024 10:00,hall,one\nx,15/03/2024 10:00,den,two\n"
    assert read(content, columns="time=b,sensor=3,state=none,home=one", date_order="dmy").events == EVENTS[:1]


def test_the_repeated_hour_follows_the_order_of_the_rows(read):
    rows = "".join(f"2024-10-27 {time},hall,ON\n" for time in ("00:50", "01:40", "01:10", "02:00"))
    times = [event.time for event in read(HEAD + rows, timezone="Europe/London").events]
    assert [(time - times[0]) / 60 for time in times] == [0, 50, 80, 130]


def test_overlaps_are_dropped_but_flicker_within_a_second_is_kept(read):
    flicker = HEAD + "".join(f"{A},hall,{state}\n" for state in ("ON", "OFF", "ON"))
    assert [event.state for event in read(flicker, flicker).events] == ["ON", "OFF", "ON"]


def test_the_activity_begun_last_is_in_force(read):
    marks = ["Cook begin", "Eat begin", "", "Eat end", "", "Cook end", ""]
    log = read("".join(f"2024-03-15 10:00:0{n} D1 OPEN {mark}\n" for n, mark in enumerate(marks)))
    assert [event.activity for event in log.events] == ["Cook", "Eat", "Eat", "Eat", "Cook", "Cook", ""]
    assert log.contacts == {"D1"}


def test_an_mit_episode_may_pass_midnight(tmp_path):
    (tmp_path / "sensors.csv").write_text("7,Kitchen,Tap\n")
    (tmp_path / "activities_data.csv").write_text("Washing,3/15/2024,23:59:0,0:2:0\n7\nTap\n23:59:30\n0:1:0\n")
    (episode,) = read_episodes(tmp_path)
    assert episode.end - episode.start == 180
    assert [(e.time - episode.start, e.sensor) for e in episode.events] == [(t, "kitchen-tap-7") for t in (30, 120)]
    assert read_log(tmp_path).events == list(episode.events)


NAMES = st.sampled_from(["hall", "=1+1", "'=x", "a,b", 'say "hi"', "Küche", "010", "-x"])
READINGS = st.tuples(NAMES, st.sampled_from(["ON", "OFF", "-2.5", "ABSENT"]), st.sampled_from(["", "Sleep", "@x"]))


@given(st.dictionaries(st.integers(10**15, 2 * 10**15), READINGS, min_size=1))
def test_written_events_read_back_the_same(tmp_path_factory, readings):
    events = [Event(micros / 10**6, *reading) for micros, reading in sorted(readings.items())]
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    with path.open("w", encoding="utf-8") as stream:
        write_events(events, stream, ZoneInfo("Europe/London"))
    assert ",=" not in path.read_text(encoding="utf-8")
    assert read_log(path).events == events


@pytest.mark.realdata
def test_every_real_log_reads(real_data):
    counts = {"casas-flat": 135_883, "casas-absence": 21_968, "mit/subject1": 5240, "mit/subject2": 3356}
    assert {name: len(read_log(real_data / name).events) for name in counts} == counts
    for file in [*real_data.glob("tihm/*.csv"), *real_data.glob("casas-scripted/*/*.csv")]:
        assert len(read_log(file).events) == len(set(file.read_text().splitlines())) - 1, file


def test_a_null_is_no_sensor(read):
    log = read(f'{{"ts":{T},"sensor":"hall","state":"on"}},\n{{"ts":{T},"sensor":null,"state":"on"}}\n')
    assert (log.events, log.skipped[0].lines) == (EVENTS[:1], (2,))


def test_the_skipped_hour_is_read_as_if_the_clocks_had_not_changed(read):
    rows = "".join(f"2024-03-31 {time},hall,ON\n" for time in ("00:50", "01:30", "02:40"))
    times = [event.time for event in read(HEAD + rows, timezone="Europe/London").events]
    assert [(time - times[0]) / 60 for time in times] == [0, 40, 50]


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [
        ("opening.MAX_LINES", 2, "more than 2 lines"),
        ("opening.MAX_LINE_BYTES", 27, "line 3: longer than"),
        ("table.MAX_COLUMNS", 2, "more than 2 columns"),
        ("table.MAX_CELLS", 5, "more than 5 cells"),
    ],
)
def test_a_file_is_read_up_to_each_limit_and_refused_past_it(read, monkeypatch, limit, value, message):
    monkeypatch.setattr(f"hallwatch.logs.{limit}", value + 1)
    assert read(PLAIN).events == EVENTS
    monkeypatch.setattr(f"hallwatch.logs.{limit}", value)
    with pytest.raises(InputError, match=message):
        read(PLAIN)


@pytest.mark.parametrize(
    ("title", "cell"),
    [
        ("duration", "90"),
        ("Duration (s)", '"90,0"'),
        ("seconds", "90.000"),
        ("duration", "00:01:30"),
        ("Duration (min)", "1.5"),
        ("duration_minutes", "1.5"),
        ("duration_ms", "90 000"),
        ("duration_ms", '"90.000,0"'),
        ("duration_ms", '"90,000"'),
        ("duration", "9E+01"),
        ("Duration [h]", "0.025"),
    ],
)
def test_a_duration_ends_an_interval(read, title, cell):
    assert read(f"start,sensor,{title}\n{A},hall,{cell}\n").events == [EVENTS[0], Event(T + 90, "hall", "OFF")]


def test_an_empty_duration_is_still_running_and_a_negative_one_is_garbled(read):
    log = read(f"start,sensor,duration\n{A},hall,5\n{A},den,-3\n{B},den,\n")
    assert (log.events, log.skipped[0].lines) == ([*EVENTS, Event(T + 5, "den", "ON")], (3,))


def test_an_accent_is_one_letter_however_it_is_stored_and_lookalike_names_are_pointed_out(read):
    log = read(f"{HEAD}{A},K\u00fcche,ON\n{B},Ku\u0308che,OFF\n{B},K\u00dcCHE,ON\n")
    assert [event.sensor for event in log.events] == ["Küche", "Küche", "KÜCHE"]
    assert [notice for notice in log.notices() if "read as two sensors" in notice]


def test_a_long_file_keeps_its_columns_and_line_numbers_around_ragged_rows(read):
    rows = [f"{T + n:.0f},hall,ON" for n in range(7000)]
    rows[1000], rows[3000], rows[3001] = "never,hall,ON", f"{T + 3000:.0f},hall", f"{T + 3001:.0f},hall,ON,extra"
    log = read(HEAD + "\n".join(rows))
    assert log.events == [Event(T + n, "hall", "ON") for n in range(7000) if n not in (1000, 3000)]
    assert log.skipped[0].lines == (1002, 3002)
