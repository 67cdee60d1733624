"""A folder of homes, applied."""

import gzip
from contextlib import closing

import pytest

from hallwatch.errors import InputError
from services.sites import changes
from services.sites.applying import apply
from services.store import credentials, sites
from services.store.database import Store

GROUPS = "groups:\n  elm:\n    sites: [flat-1, flat-2]\n    contacts: ['json://127.0.0.1:1/s3cret']\n"


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "hallwatch.db").migrate()) as opened:
        yield opened


@pytest.fixture
def folder(tmp_path):
    (homes := tmp_path / "homes").mkdir()
    for name in ("flat-1.yaml", "flat-2.YML"):
        sources = "sources: [{broker: link, preset: zigbee2mqtt}]"
        (homes / name).write_text(f"site: {name[:6]}\nsensors: [hall, kitchen]\n{sources}\n")
    (homes / "groups.yaml").write_text(GROUPS, encoding="utf-8-sig")
    (homes / "README.md").write_text("Our homes.")
    return homes


def revisions(store):
    with store.reading() as connection:
        return sites.revisions(connection)


def test_a_dry_run_says_what_the_real_one_does_and_the_homes_can_then_be_linked(hallwatch, store, folder, tmp_path):
    def run(*arguments):
        return hallwatch(*arguments, "--data", tmp_path)

    dry = run("apply", folder, "--dry-run")
    assert (dry.stdout, revisions(store)) == ("add\tsite\tflat-1\nadd\tsite\tflat-2\nadd\tgroup\telm\n", {})
    real = run("apply", folder)
    assert (real.stdout, real.stderr, list(revisions(store))) == (dry.stdout, "", ["flat-1", "flat-2"])
    assert run("account", "add", "ann", "--group", "elm", "--identity", "ann@example.org").returncode == 0
    assert run("account", "list").stdout == "ann\tcarer\tflat-1,flat-2\n"
    link = run("site", "link", "flat-2", "--address", "example.org:8883").stdout
    assert "remote_username link@flat-2\n" in link
    credentials.admin_token(tmp_path)
    assert run("backup", tmp_path / "copy.gz").returncode == 0
    copy = gzip.decompress((tmp_path / "copy.gz").read_bytes()).decode()
    assert "elm" in copy and "s3cret" not in copy and link.split("remote_password ")[1][:64] not in copy


def test_applying_again_changes_only_what_changed_in_the_files(store, folder):
    apply(store, folder, dry_run=False)
    changes.edit(store, "flat-1", lambda plan: plan.model_copy(update={"name": "Rose"}))
    before = revisions(store)
    assert [it.changed for it in apply(store, folder, dry_run=False)] == [[], [], []]
    assert revisions(store) == before
    with (folder / "flat-1.yaml").open("a") as file:
        file.write("pets: true\n")
    for dry_run in (True, False):
        assert [it.changed for it in apply(store, folder, dry_run=dry_run)] == [["pets"], [], []]
    with store.reading() as connection:
        plan = sites.get(connection, "flat-1").own
    assert (plan.name, plan.pets, plan.notify) == ("Rose", True, None)


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("z.yaml", "site: z\nsensor: [hall]", "z.yaml, line"),
        ("z.yaml", "sensors: [hall]", "z.yaml: say which site"),
        ("z.yaml", "site: flat-1\nsensors: [hall]", "are both the site 'flat-1'"),
        ("z.yaml", "site: z\nsensors: [hall]\nnotify: nosuch://x", "z.yaml: the floorplan's contact 1"),
        ("groups.yaml", GROUPS.replace("flat-2", "flat-3"), "no site called 'flat-3'"),
        ("groups.yaml", GROUPS + "    accounts: [zed]", "no account called 'zed'"),
        ("groups.yaml", GROUPS + "    staff: [zed]", "groups.yaml, line 5"),
        ("groups.yaml", "", "begin with `groups:`"),
    ],
)
def test_a_mistake_in_one_file_is_named_and_nothing_changes(store, folder, file, text, cause):
    (folder / file).write_text(text)
    with pytest.raises(InputError, match=cause):
        apply(store, folder, dry_run=False)
    assert revisions(store) == {}
