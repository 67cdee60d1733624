"""What hubs, apps and programs hand over."""

import io
import json
import subprocess
import sys

import pandas
import polars
import pytest

from hallwatch import Event, Floorplan, InputError, detect, read_log, train
from hallwatch.floorplan.file import parse_floorplan
from hallwatch.logs.writing import write_events
from hallwatch.simulation.examples import example_floorplan
from hallwatch.simulation.resident import simulate

T = 1710496800.0  # 2024-03-15 10:00 UTC
A, B, C = (f"2024-03-15 10:00:0{second}" for second in range(3))
PUBLISH = "[{}] info: \tz2m:mqtt: MQTT publish: topic 'zigbee2mqtt/{}', payload '{}'\n"

EXPORTS = {
    "attribute called name": f"date,displayName,name,value\n{A},Den,motion,active\n{B},Gate,contact,open\n",
    "event name": f"Date/Time,Device,Event Name,Event Value\n{A},Den,motion,active\n{B},Gate,contact,open\n",
    "influx": "#group,false,false,true,true,false,false,true,true\n#default,_result,,,,,,,\n"
    ",result,table,_start,_stop,_time,_value,_field,entity_id\n"
    ",,0,2024-03-01T00:00:00Z,2024-04-01T00:00:00Z,2024-03-15T10:00:00Z,1,value,Den\n"
    ",,1,2024-03-01T00:00:00Z,2024-04-01T00:00:00Z,2024-03-15T10:00:01Z,1,value,Gate\n",
    "influx tables with other columns": ",result,table,_time,_value,_field,entity_id\n"
    ",,0,2024-03-15T10:00:00Z,1,value,Den\n\n#datatype,string,long\n,result,table,_time,_value,_field,area,entity_id\n"
    ",,1,2024-03-15T10:00:01Z,1,value,up,Gate\n,,2,2024-03-15T10:00:01Z,on,state,up,Gate\n"
    ",,3,2024-03-15T10:00:01Z,The gate,friendly_name_str,up,Gate\n",
    **{
        f"hubitat's list, indented by {indent}": json.dumps(
            [
                {"device_id": "7", "label": "Gate", "name": "contact", "value": "open", "date": f"{B}+0000"},
                {"device_id": "1", "label": "Den", "name": "motion", "value": "active", "date": f"{A}+0000"},
            ],
            indent=indent,
        )
        for indent in (None, 2)
    },
    "two short exports joined": f"time,sensor,state\n{A},Den,on\ntime,sensor,state\n{B},Gate,on\n",
    "state called motion": f"room,date,motion,hour\nDen,{A},Motion,1\nGate,{B},Motion,10\n",
    "lined up": f"Time\t\tSensor\tState\n----\t\t------\t-----\n{A}\tDen\t\tON\n{B}\tGate\tON\n",
    "openhab 2": f"{A}.000 [vent.ItemStateChangedEvent] - Den changed from OFF to ON\n"
    f"{A}.005 [GroupItemStateChangedEvent] - All changed from OFF to ON through Den\n"
    f"{B}.000 [vent.ItemStateChangedEvent] - Gate changed from CLOSED to OPEN\n",
    "openhab 4": f"{A}.000 [INFO ] [openhab.event.ItemStateChangedEvent ] - Item 'Den' changed from NULL to ON\n"
    f"{A}.200 [INFO ] [openhab.event.ItemStateChangedEvent ] - Item 'Gate' changed from CLOSED to UNDEF\n"
    f"{A}.500 [INFO ] [openhab.event.ItemCommandEvent      ] - Item 'Lamp' received command ON\n"
    f"{B}.000 [INFO ] [openhab.event.ItemStateChangedEvent ] - Item 'Gate' changed from CLOSED to OPEN\n",
    "zigbee2mqtt": PUBLISH.format(A, "bridge/state", '{"state":"online"}')
    + PUBLISH.format(A, "Den", '{"battery":90,"occupancy":true}')
    + PUBLISH.format(B, "Gate", '{"contact":false}'),
}


def read(folder, **files):
    for name, content in files.items():
        (folder / f"{name}.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_log(folder)


@pytest.mark.parametrize("text", EXPORTS.values(), ids=EXPORTS)
def test_an_export_gives_its_readings_and_nothing_else(tmp_path, text):
    log = read(tmp_path, log=text)
    assert (log.events, log.notices()) == ([Event(T, "Den", "ON"), Event(T + 1, "Gate", "ON")], [])


def test_zigbee2mqtts_log_repeats_states_but_not_presses(tmp_path):
    payloads = (json.dumps({"occupancy": on, "temperature": 20, "action": "single"}) for on in (True, True, False))
    log = read(tmp_path, log="".join(map(PUBLISH.format, (A, B, C), ["Den"] * 3, payloads)))
    assert sorted(event[1:3] for event in log.events) == [
        *[("Den", "OFF"), ("Den", "ON")],
        *[("Den action", "single")] * 3,
        ("Den temperature", "20"),
    ]


def test_a_file_for_each_device_gives_a_sensor_for_each(tmp_path):
    log = read(
        tmp_path,
        Den=f"Date,Motion,Temperature\n{A},Motion,20.5\n",
        Spare_room=f"Date,Motion\n{B},Motion\n",
        export=f"Accessory: Gate\nDate,Contact\n{C},Open\n",
    )
    assert [event.sensor for event in log.events] == ["Den", "Den Temperature", "Spare room", "Gate"]
    assert log.contacts == {"Gate"} and len(log.notices()) == 2


def test_an_empty_cell_between_tabs_stays_a_cell(tmp_path):
    log = read(tmp_path, log=f"time\tactivity\tsensor\tstate\n{A}\t\tDen\tON\n{B}\tNap\tDen\tOFF\n")
    assert log.events == [Event(T, "Den", "ON"), Event(T + 1, "Den", "OFF", "Nap")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_accents_survive_each_way_of_saving(tmp_path, encoding):
    log = read(tmp_path, log=f"timestamp,sensor,state\r\n{A},Entrée – Süd,ON\r\n".encode(encoding))
    assert log.events == [Event(T, "Entrée – Süd", "ON")]


@pytest.mark.parametrize("bad", [b"\xff", b"\xc3", b"\x81"])
def test_utf8_with_one_bad_byte_is_refused_and_not_read_as_other_sensors(tmp_path, bad):
    with pytest.raises(InputError, match="line 3: a byte that is not UTF-8"):
        read(tmp_path, log=f"timestamp,sensor,state\n{A},Küche,ON\n{B},K".encode() + bad + b",ON\n")


def test_a_damaged_line_of_a_hubs_log_is_counted(tmp_path):
    log = read(tmp_path, log=EXPORTS["openhab 4"] * 2 + f"{C}.000 [vent.ItemStateChangedEvent] - De\n")
    assert [skipped.lines for skipped in log.skipped] == [(9,)]


def test_a_dash_reads_standard_input():
    command = [sys.executable, "-m", "services.cli", "events", "-"]
    done = subprocess.run(command, input=f"time,sensor,state\n{A},Den,on\n", capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[1:] == ["2024-03-15T10:00:00+00:00,Den,ON"]


def test_a_floorplans_kinds_may_be_in_any_case():
    plan = parse_floorplan('version: "1"\nrooms: {a: {kind: Bathroom}}\nsensors: {b: {kind: Carbon monoxide}}')
    assert (plan.rooms["a"].kind, plan.sensors["b"].kind) == ("bathroom", "carbon_monoxide")


@pytest.fixture(scope="module")
def flat():
    plan = example_floorplan("flat")
    events = simulate(plan, days=5, seed=2, incidents=True)
    return events, train([], plan)


@pytest.mark.parametrize(("on", "off"), [("on", "off"), (True, False), (1, 0), ("Detected", "Clear")])
def test_detect_takes_any_spelling_of_on(flat, on, off):
    events, model = flat
    respelt = [event._replace(state=on if event.state == "ON" else off) for event in events]
    assert detect(respelt, model) == detect(events, model) != []


def test_detect_refuses_events_of_another_home():
    with pytest.raises(InputError, match="none of the events' sensors"):
        detect([Event(T, "shed", "ON")], train([], Floorplan(sensors=["hall"])))


def test_a_frame_is_as_good_as_its_events(flat):
    (events, model), text = flat, io.StringIO()
    write_events(events, text)
    plain = pandas.read_csv(io.StringIO(text.getvalue()))
    indexed = plain.set_index(pandas.to_datetime(plain.pop("timestamp"), format="ISO8601").rename(None))
    for frame in (pandas.DataFrame(events), indexed, polars.read_csv(text.getvalue().encode(), try_parse_dates=True)):
        assert detect(frame, model) == detect(events, model)
    assert train(indexed, alerts_only=True) == train(events, alerts_only=True)


def test_one_watt_of_standby_is_not_on(tmp_path):
    log = read(tmp_path, log=f"time,sensor,state\n{A},kettle power,0\n{B},kettle power,1\n")
    assert [event.state for event in log.events] == ["0", "1"]


SPACED = {
    "lined up, with a header": "Time                 Sensor       State\n-------------------  -----------  -----\n"
    f"{A}  Living room  ON\n{B}  Hall         OFF\n{C}  Hall motion  ON\n",
    "lined up, with none": f"{A}  Living room   ON\n{B}  Hall          OFF\n{C}  Hall motion   ON\n",
    "the name first": f"Living room   {A}   on\nHall          {B}   off\nHall motion   {C}   on\n",
    "a state of two words": f"{A}  Living room  Motion detected\n{B}  Hall  No motion\n{C}  Hall motion  Motion\n",
    "single spaces": f"{A} Living room ON\n{B} Hall OFF\n{C} Hall motion ON\n",
    "single spaces and a header": f"date time sensor state\n{A} Living room ON\n{B} Hall OFF\n{C} Hall motion ON\n",
}


@pytest.mark.parametrize("text", SPACED.values(), ids=SPACED)
def test_a_name_keeps_its_spaces_where_spaces_also_part_the_columns(text):
    log = read_log(io.StringIO(text))
    assert log.events == [Event(T, "Living room", "ON"), Event(T + 1, "Hall", "OFF"), Event(T + 2, "Hall motion", "ON")]
    assert not list(log.notices())


def test_a_text_log_of_device_attribute_and_value_keeps_each_attribute_apart():
    log = read_log(io.StringIO(f"{A} Den motion: on\n{B} Den battery: 80\n{C} Gate state: open\n"))
    assert log.events == [Event(T, "Den", "ON"), Event(T + 1, "Den battery", "80"), Event(T + 2, "Gate", "ON")]


def test_unusual_states_are_read_where_only_one_column_can_hold_them():
    assert read_log(io.StringIO(f"{A},Boiler,heating\n")).events == [Event(T, "Boiler", "heating")]


@pytest.mark.parametrize("gap", [" ", "  "])
def test_a_programs_log_of_prose_is_refused_and_not_read_as_sensors(gap):
    with pytest.raises(InputError, match="no column holds states"):
        read_log(io.StringIO(f"{A}{gap}Status: Zigbee: Light/Switch (Den)\n{B}{gap}Status: Starting the web server\n"))
