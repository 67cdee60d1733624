"""From an empty data folder to a test alert on two phones, on the page alone."""

from contextlib import closing
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from services.deploy.data_folder import Running, note
from tests.browser.chromium import assert_accessible, headline, open_tab, sign_in
from tests.house import DEVICES, LOGIN, device, running_house
from tests.mesh import until
from tests.services.notifier.servers import MockNtfy, Phone
from tests.test_real_home import up, walk_past

pytestmark = pytest.mark.browser


def add_phone(page, name, ntfy):
    adding = page.locator("form", has=page.get_by_role("button", name="Add", exact=True))
    adding.get_by_label("Name").fill(name)
    adding.get_by_text("I run my own ntfy server").click()
    adding.get_by_label("Its address").fill(f"http://{ntfy.host}")
    adding.get_by_role("button", name="Add", exact=True).click()
    expect(page.get_by_role("heading", name=f"Set up the phone of {name}")).to_be_visible()
    expect(page.get_by_role("img", name="QR code for the ntfy app")).to_be_visible()
    topic = page.locator(".secret").inner_text()
    assert page.get_by_role("link", name="tap here").get_attribute("href") == f"ntfy://{ntfy.host}/{topic}?secure=false"
    assert_accessible(page, "phone")
    page.get_by_role("button", name="Done").click()
    return Phone(ntfy.host, topic)


def seen_in(page, house, sensor, room):
    def walk():
        walk_past(house, sensor)
        page.wait_for_timeout(300)
        return f"Last movement: {room}" in page.locator("#answer").inner_text()

    until(walk, f"movement in the {room}")


def test_a_home_is_set_up_rings_a_second_phone_and_keeps_it_all_through_a_restart(page, tmp_path):
    folder = tmp_path / "empty"
    folder.mkdir()
    with running_house(tmp_path / "house") as house, closing(MockNtfy()) as ntfy:
        house.start_zigbee2mqtt()
        with up(folder) as data:
            token = (data / "token").read_text().strip()
            sign_in(page, Running.model_validate_json(note(data).read_text()).page, token)
            page.get_by_label("Its address").fill(f"127.0.0.1:{house.address.port}")
            page.get_by_label("User name").fill(LOGIN.username)
            page.get_by_label("Password").fill("a wrong one")
            page.get_by_role("button", name="Find my sensors").click()
            expect(page.get_by_role("alert")).to_contain_text("Not authorized")
            assert_accessible(page, "guide-1")
            page.get_by_label("Password").fill(LOGIN.password)
            page.get_by_role("button", name="Find my sensors").click()

            expect(page.get_by_label("Front door is a door to outside")).to_be_checked()
            expect(page.get_by_label("Room of Hall/motion")).to_have_value("hall")
            page.get_by_label("What to call it").fill("Zoë’s flat")
            page.get_by_label("Its time zone").select_option("Asia/Tokyo")
            page.get_by_label("Room of Living room").fill("snug")
            assert_accessible(page, "guide-2")
            page.get_by_role("button", name="Start watching").click()

            mine = add_phone(page, "Me", ntfy)
            page.get_by_text("Add somebody").click()
            neighbours = add_phone(page, "Neighbour", ntfy)
            page.get_by_label("A number to ring").fill("+44 (0)20 7946 0000")
            page.get_by_label("The address of this page").fill("https://flat.example/hallwatch")
            page.get_by_role("button", name="Save these").click()
            expect(page.locator("#toast")).to_have_text("Saved.")
            expect(page.locator("summary.line")).to_have_text(
                ["MeAt once", "NeighbourIf nobody has answered in 10 min"]
            )
            assert_accessible(page, "guide-3")
            page.get_by_role("link", name="Next").click()

            page.get_by_role("button", name="Send a test alert").click()
            expect(page.locator(".list .line")).to_have_text(["MeSent", "NeighbourSent"])
            assert_accessible(page, "guide-4")
            [first], [second] = mine.messages(), neighbours.messages()
            assert first["title"] == "Zoë’s flat: Test alert"
            assert "JST" in second["message"] and second["message"].endswith("Ring +44 (0)20 7946 0000")
            assert second["click"].startswith("https://flat.example/hallwatch/#/sites/zoes-flat/alerts/")
            page.get_by_role("link", name="Finish").click()
            expect(headline(page)).to_have_text("This is a test")
            page.locator("#answer").get_by_role("button", name="Resolve").click()
            seen_in(page, house, "Hall/motion", "hall")

            paired = device("0x00158d01", "occupancy"), device("Study motion", "occupancy")
            house.say("zigbee2mqtt/bridge/devices", [*DEVICES, *paired], retain=True)
            open_tab(page, "Settings")
            page.get_by_role("link", name="Rooms and sensors").click()
            old = page.locator("details[data-key='Bathroom motion']")
            old.locator("summary").first.click()
            old.get_by_text("Replace it").click()
            old.get_by_role("button", name="Look for new sensors").click()
            expect(old.get_by_role("button", name="Use Hall/motion")).to_have_count(0)
            expect(old.get_by_role("button", name="Use 0x00158d01")).to_be_visible()
            assert_accessible(page, "replace")
            old.get_by_role("button", name="Use 0x00158d01").click()
            expect(old).not_to_have_attribute("open", "")
            page.get_by_role("button", name="Look for new sensors").click()
            expect(page.get_by_role("button", name="Add 0x00158d01")).to_have_count(0)
            page.get_by_role("button", name="Add Study motion").click()
            expect(page.locator("details[data-key='Study motion']")).to_be_visible()
            page.get_by_role("link", name="Hallwatch").click()
            seen_in(page, house, "Study motion", "study")

        with up(folder) as data:
            page.goto(Running.model_validate_json(note(data).read_text()).page)
            seen_in(page, house, "0x00158d01", "bathroom")
            open_tab(page, "Settings")
            page.get_by_role("button", name="Send a test alert").click()
            until(lambda: page.wait_for_timeout(200) or sum("actions" in it for it in neighbours.messages()) == 2)
    assert [path.name for path in folder.iterdir()] == ["hallwatch-data"]


def test_a_broker_that_the_deployment_knows_needs_nothing_typed(page, tmp_path, monkeypatch):
    with running_house(tmp_path / "house") as house:
        house.start_zigbee2mqtt()
        known = replace(house.address, username=LOGIN.username, password=LOGIN.password)
        monkeypatch.setenv("HALLWATCH_HOME_BROKER", known.url)
        with up(tmp_path) as data:
            sign_in(
                page, Running.model_validate_json(note(data).read_text()).page, (data / "token").read_text().strip()
            )
            expect(page.get_by_label("Its address")).to_have_value(str(known))
            page.get_by_role("button", name="Find my sensors").click()
            expect(page.get_by_label("Front door is a door to outside")).to_be_checked()
