"""docs/start/real-home.md from end to end, through the real commands, on loopback."""

import json
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from services.deploy.data_folder import Running, note
from services.store import journal
from services.store.database import Store
from tests.browser.chromium import PHONE, chromium, headline, sign_in
from tests.house import running_house
from tests.mesh import until

pytestmark = pytest.mark.browser

ADDITIONS = """
rooms:
  bathroom: {{max_stay_minutes: 0.1}}
notify:
  contacts:
    - {{name: Carer, webhook: "{carer}", updates: false, categories: care}}
    - {{name: Neighbour, webhook: "{neighbour}", after_minutes: 0.6, severity: low}}
"""


@contextmanager
def webhook(failures=0):
    """Its `calls` are the status that it answered with, and what it was sent."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            status = 503 if len(server.calls) < failures else 200
            server.calls.append((status, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            self.send_response(status)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls, server.url = [], f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def up(folder, *options):
    arguments = "up", *options, "--http-port", "0", "--mqtt-port", "0"
    data = folder / "hallwatch-data"
    with subprocess.Popen([sys.executable, "-m", "services.cli", *arguments], cwd=folder) as process:
        try:
            until(lambda: note(data).exists() or process.poll() is not None, "the mesh")
            yield data
        finally:
            process.terminate()
    assert process.returncode == 0


def movements(data):
    with closing(Store(data / "hallwatch.db")) as store, store.reading() as connection:
        return [event.sensor for event in journal.events(connection, "home") if event.state == "ON"]


def walk_past(house, sensor):
    for occupancy in (False, True, False):
        house.zigbee(sensor, occupancy=occupancy)


def test_from_zigbee2mqtt_to_an_acknowledgement_that_stops_the_escalation(hallwatch, tmp_path):
    with (
        running_house(tmp_path / "house") as house,
        webhook(failures=2) as carer,
        webhook() as neighbour,
        chromium() as browser,
    ):
        house.start_zigbee2mqtt()
        house.zigbee("Kitchen motion", occupancy=True, retain=True)
        drafted = hallwatch("init", "--broker", house.address.url, "--timezone", "Asia/Tokyo", cwd=tmp_path, input="")
        assert drafted.returncode == 0, drafted.stderr
        with (tmp_path / "floorplan.yaml").open("a") as file:
            file.write(ADDITIONS.format(carer=carer.url, neighbour=neighbour.url))

        with up(tmp_path, "--floorplan", "floorplan.yaml") as data:
            page = browser.new_page(viewport=PHONE)
            sign_in(
                page, Running.model_validate_json(note(data).read_text()).page, (data / "token").read_text().strip()
            )
            expect(headline(page)).to_have_text("No movement has been heard yet")

            walk_past(house, "Bedroom motion")
            walk_past(house, "Hall/motion")
            walk_past(house, "Bathroom motion")

            def repeat_stale_states():
                """Were either taken for movement, the stay in the bathroom would be over."""
                house.zigbee("Kitchen motion", occupancy=True, battery=89)
                house.zigbee("Living room", presence=True)
                page.wait_for_timeout(200)
                return len(carer.calls) == 3

            house.say("zigbee2mqtt/bridge/state", {"state": "offline"}, retain=True)
            house.start_zigbee2mqtt()
            house.zigbee("Hall/motion", occupancy=True)  # The cache, as it was saved before the crash.
            until(repeat_stale_states, "the webhook's third call")
            told = carer.calls[-1][1]
            assert (told["alert"]["kind"], told["alert"]["sensor"]) == ("overstay", "Bathroom motion")
            assert "JST" in told["text"]

            expect(page.locator("#answer")).to_contain_text(told["alert"]["reason"])
            page.locator("#answer").get_by_role("button", name="Acknowledge").click()
            expect(headline(page)).to_have_text("Someone is seeing to an alert")

            # A later alert that nobody answers does reach the neighbour, so the first one's time has come and gone.
            house.zigbee("Bedroom motion", occupancy=False, battery=3)
            until(lambda: neighbour.calls, "an escalation")
            assert [(sent["event"], sent["alert"]["kind"]) for _, sent in neighbour.calls] == [
                ("escalated", "battery_low")
            ]
            assert [(status, sent["key"]) for status, sent in carer.calls] == [
                (status, told["key"]) for status in (503, 503, 200)
            ]
            assert movements(data) == ["Bedroom motion", "Hall/motion", "Bathroom motion"]

            drill = hallwatch("drill", cwd=tmp_path)
            assert drill.returncode == 0, drill.stdout + drill.stderr
            assert carer.calls[-1][1]["alert"]["kind"] == "drill"
