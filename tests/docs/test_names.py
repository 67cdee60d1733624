"""Each command, option, setting, route and Python name in the manual exists, and none is left out of it."""

import importlib
import importlib.util
import re

import pytest
import typer

import hallwatch
from services.cli.main import COMMANDS
from services.deploy.settings import Settings
from services.gateway.app import create_app
from tests.docs.manual import PAGES, ROOT, code_spans, examples

OTHER_PROGRAMS_OPTIONS = {"--volumes", "--cafile"}


@pytest.fixture(scope="module")
def options():
    """The options of each command, such as `train` and `site sensor add`."""

    def walk(name, command):
        yield name, {"--help", *(word for option in command.params for word in option.opts + option.secondary_opts)}
        for subname, subcommand in getattr(command, "commands", {}).items():
            yield from walk(f"{name} {subname}", subcommand)

    found = {}
    for name in COMMANDS:
        app = command = importlib.import_module(f"services.cli.commands.{name}").command
        if not isinstance(command, typer.Typer):
            app = typer.Typer(add_completion=False)
            app.command()(command)
        found.update(walk(name, typer.main.get_command(app)))
    return found


def shell_lines(page):
    typed = [line[2:] for text in examples(page, "console", "") for line in text.splitlines() if line.startswith("$ ")]
    scripts = [line for text in examples(page, "sh") for line in text.replace("\\\n", " ").splitlines()]
    return typed + scripts + code_spans(page)


def options_in(text):
    return set(re.findall(r"(?<![\w-])(?:--[a-z][a-z-]*|-[a-z]\b)", text))


@pytest.mark.parametrize("page", PAGES)
def test_every_command_line_names_a_command_and_its_own_options(page, options):
    wrong = []
    for line in shell_lines(page):
        for call in re.findall(r"(?:^|\$\(|console |bin/|\w=\S+ |  +)hallwatch ([a-z][^|>)]*)", line):
            words = call.split()
            name = words.pop(0)
            while words and any(known.startswith(f"{name} ") for known in options) and re.fullmatch("[a-z]+", words[0]):
                name += f" {words.pop(0)}"
            if name not in options or options_in(call) - options[name]:
                wrong.append(line)
    assert wrong == []


@pytest.mark.parametrize("page", PAGES)
def test_every_option_that_is_named_by_itself_exists(page, options):
    benchmarks = "".join(path.read_text() for path in (ROOT / "benchmarks").rglob("*.py"))
    known = OTHER_PROGRAMS_OPTIONS.union(*options.values(), options_in(benchmarks) if "evidence/" in page else ())
    named = options_in(" ".join(span for span in code_spans(page) if span.startswith(("--", *COMMANDS))))
    assert named - known == set()


def test_the_reference_lists_every_command():
    assert set(COMMANDS) - set(code_spans("docs/reference/commands.md")) == set()


@pytest.mark.parametrize("page", PAGES)
def test_every_make_target_and_runnable_module_exists(page):
    text = "\n".join(shell_lines(page))
    targets = " ".join(re.findall(r"^([\w -]+):", (ROOT / "Makefile").read_text(), re.M)).split()
    assert set(re.findall(r"^make ([\w-]+)", text, re.M)) - set(targets) == set()
    assert [name for name in re.findall(r"python -m ([a-z_.]+\w)\s", text) if not importlib.util.find_spec(name)] == []


def test_the_reference_lists_every_setting():
    listed = {span for span in code_spans("docs/reference/commands.md") if span.startswith("HALLWATCH_")}
    assert listed == {f"HALLWATCH_{name.upper()}" for name in Settings.model_fields}


def test_the_reference_lists_every_route_and_no_other():
    """A row reads "`GET`, `POST /a`; `PUT /b`, `/c`": a method or a path that stands alone shares its neighbour's."""
    listed = set()
    general, of_a_site = (ROOT / "docs/reference/http.md").read_text().split("Under `/api/sites/SITE`")
    for prefix, text in (("", general), ("/api/sites/SITE", of_a_site)):
        for cell in re.findall(r"^\| (`[A-Z]+[ `].*?) \|", text, re.M):
            waiting, methods = [], []
            for method, path in re.findall(r"`([A-Z]*) ?(/[^`]*)?`", cell):
                waiting += [method] if method else []
                if path:
                    methods, waiting = waiting or methods, []
                    listed |= {(method, prefix + path) for method in methods}
            listed |= {(method, prefix) for method in waiting}
    served = create_app(None).openapi()["paths"]
    assert {(method, re.sub(r"[A-Z]+", "*", path)) for method, path in listed} == {
        (method.upper(), re.sub(r"\{.*?\}", "*", path)) for path, methods in served.items() for method in methods
    }


def test_the_reference_lists_every_public_python_name():
    listed = {re.split(r"\W", span)[0] for span in code_spans("docs/reference/python.md")}
    assert set(hallwatch.__all__) - listed == set()
