import pytest
from hypothesis import given
from hypothesis import strategies as st

from hallwatch.errors import InputError
from hallwatch.floorplan.contacts import Contact, by_label
from hallwatch.floorplan.file import dump_floorplan, parse_floorplan
from hallwatch.floorplan.schema import Floorplan


def read(text):
    return parse_floorplan(f"sensors: [hall]\n{text}")


@pytest.mark.parametrize(
    "text", ["ntfy://flat", "[ntfy://flat]", "{contacts: 'ntfy://flat'}", "{contacts: [{url: 'ntfy://flat'}]}"]
)
def test_one_url_is_enough(text):
    assert read(f"notify: {text}").notify.contacts == (Contact(url="ntfy://flat"),)


@pytest.mark.parametrize(("word", "wanted"), [("true", True), ("Yes", True), ("{}", True), ("false", False)])
def test_home_assistant_is_a_switch_that_survives_being_stored(word, wanted):
    plan = read(f"notify:\n  home_assistant: {word}")
    assert (plan.notify.home_assistant is not None) == wanted
    assert Floorplan.model_validate_json(plan.model_dump_json(exclude_defaults=True)) == plan
    assert parse_floorplan(dump_floorplan(plan)) == plan


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("notify:\n  - secret-topic", "Apprise URL"),
        ("notify:\n  - webhook: ftp://secret", "https://host/path"),
        ("notify:\n  - webhook: http://host:secret/", "https://host/path"),
        ("notify:\n  - name: Nobody", "either a `url` or a `webhook`"),
        ("notify:\n  heartbeat: secret.example", "https://host/path"),
        ("responses:\n  - topic: camera/#", "no \\+ or #"),
        ("responses:\n  - {topic: a, payload: {state: ON}}", "put JSON in quotes"),
        ("responses:\n  - {topic: a, webhook: 'http://secret'}", "one of `topic`"),
        ("responses:\n  - {command: a, broker: 'mqtt://secret'}", "goes with `topic`"),
    ],
)
def test_a_mistake_is_named_with_its_line_and_without_the_secret(text, cause):
    with pytest.raises(InputError, match=f"line [23]: .*{cause}") as refusal:
        read(text)
    assert "secret" not in str(refusal.value)


def test_printing_a_floorplan_shows_no_url():
    notify = "{contacts: ['ntfy://secret'], heartbeat: 'http://secret', home_assistant: {broker: 'mqtt://secret'}}"
    assert "secret" not in repr(read(f"notify: {notify}\nresponses: [{{webhook: 'http://secret'}}]"))


@given(st.lists(st.sampled_from([None, "a", "a (2)", "a (3)", "contact 1", "contact 2"]), max_size=8))
def test_every_contact_has_a_label_of_its_own_whatever_their_names(names):
    contacts = [Contact(name=name, url=f"ntfy://{number}") for number, name in enumerate(names)]
    assert list(by_label(contacts, "contact").values()) == contacts
