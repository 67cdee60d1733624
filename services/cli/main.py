"""The `hallwatch` command. A subcommand's module is imported only when it is used, so that start-up stays quick."""

import gc
import importlib
import os
import sys

COMMANDS = {
    "demo": "Learn a simulated home and replay it live, with incidents.",
    "events": "Print any supported log as sorted CSV.",
    "floorplan": "Draft a floorplan from a log.",
    "train": "Learn a home from its log.",
    "detect": "Print the alerts that a model raises on a log.",
    "evaluate": "Backtest on a log, with planted incidents and baselines.",
    "label": "Name the activity at each event.",
    "routines": "List a home's routines.",
    "report": "Write a printable report of daily life, for a doctor.",
    "simulate": "Make up a log, from a floorplan or like another log.",
    "init": "Listen to your sensors and draft a floorplan.",
    "up": "Run the mesh on this machine.",
    "replay": "Stream a log into a replay site of a running mesh.",
    "alerts": "Show the alerts of a running mesh.",
    "drill": "Send a test alert down the whole path.",
    "doctor": "Check a running mesh.",
    "compose": "Write the Compose file for a site.",
    "install": "Have it start by itself, under systemd or Home Assistant.",
    "serve": "Run one service, as a container does.",
    "site": "Add, list, export and remove sites, and change their sensors.",
    "apply": "Add and update many sites, from a folder.",
    "account": "Manage who may see which sites.",
    "backup": "Copy everything stored to one file.",
    "restore": "Bring a backup back.",
}
"""Each is a module of `services.cli.commands` whose `command` is a Typer function, or a Typer app of subcommands."""


def _overview() -> str:
    listing = "\n".join(f"  {name:<10} {summary}" for name, summary in COMMANDS.items())
    return (
        "Usage: hallwatch COMMAND [ARGS]...\n\n"
        "  Learns how people move through a home, and alerts on what is wrong.\n"
        "  `hallwatch COMMAND --help` explains a command; `hallwatch --version` prints the version.\n\n"
        f"Commands:\n{listing}"
    )


def _run(name: str, arguments: list[str]) -> None:
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # NumPy's threads would spin between its many small products.
    gc.disable()  # What imports make is there to stay, so collecting it is wasted time, then and later.
    import typer

    from hallwatch.errors import InputError

    command = importlib.import_module(f"services.cli.commands.{name}").command
    gc.freeze()
    gc.enable()
    app = command
    if not isinstance(command, typer.Typer):
        app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
        app.command()(command)
    try:
        app(arguments, prog_name=f"hallwatch {name}")
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError) as error:
        cause = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else error
        print(f"error: {cause}", file=sys.stderr)
        sys.exit(2)
    except Exception as error:
        from sqlalchemy.exc import OperationalError

        if not isinstance(error, OperationalError):
            raise
        print(f"error: the database failed: {error.orig}", file=sys.stderr)
        sys.exit(2)


def main() -> None:
    name, *arguments = sys.argv[1:] or ["--help"]
    if name in COMMANDS:
        _run(name, arguments)
    elif name in ("--help", "-h"):
        print(_overview())
    elif name == "--version":
        from importlib.metadata import version

        print(version("hallwatch"))
    else:
        print(f"error: no command {name!r}; `hallwatch --help` lists them", file=sys.stderr)
        sys.exit(2)
