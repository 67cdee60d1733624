"""Whatever the manual points at is there, and so is whatever the code points at in the manual."""

import re

import pytest

from tests.docs.manual import PAGES, ROOT, SOURCE, anchors, code_spans, links


@pytest.mark.parametrize("page", [*PAGES, "CHANGELOG.md"])
def test_every_link_leads_to_a_file_and_a_heading(page):
    broken = []
    for link in links(page):
        name, _, anchor = link.partition("#")
        target = (ROOT / page).parent / name if name else ROOT / page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_leads_to_every_page():
    assert set(PAGES) - {link.partition("#")[0] for link in links("README.md")} == {"README.md"}


@pytest.mark.parametrize("page", PAGES)
def test_every_file_and_package_that_is_named_exists(page):
    path = re.compile(rf"({'|'.join(SOURCE)}|tests|benchmarks|floorplans)/[a-z0-9_/]*(/|\.\w+)")
    assert [span for span in code_spans(page) if path.fullmatch(span) and not (ROOT / span).exists()] == []


def test_the_code_map_has_every_package():
    packages = {f"{path.parent.relative_to(ROOT)}/" for top in SOURCE for path in (ROOT / top).glob("*/__init__.py")}
    assert packages - set(code_spans("docs/contributing/code-map.md")) == set()


def test_every_page_that_the_code_names_exists():
    files = [path for top in (*SOURCE, "benchmarks", "tests") for path in (ROOT / top).rglob("*.py")]
    named = {page for path in files for page in re.findall(r"docs/[\w/-]+\.md", path.read_text())}
    assert named and named - set(PAGES) == set()


@pytest.mark.parametrize("page", [page for page in PAGES if re.search("start/|sensors|notifications|page", page)])
def test_a_carer_meets_no_jargon_on_the_way_to_a_working_home(page):
    assert re.findall(r"AADP|DAADA|DKSM|\b[Mm]iner\b", (ROOT / page).read_text()) == []
