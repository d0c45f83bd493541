"""The command line. A command imports what it needs only when it runs."""

import sys
from typing import NoReturn

import typer

from bitbeast.cli import exports, hardware, output, runs, simulation, studies, traces, views
from bitbeast_tools.errors import BitbeastError, InputError

_HELP = "Evolve robot controllers with 1-to-8-bit neurons, and run them bit for bit on an FPGA."
_GROUPS = [each.app for each in (runs, studies, views, traces, exports, hardware, simulation)]


def application(wanted: str | None = None) -> typer.Typer:
    """Every command; or only the `wanted` one if there is such, since typer prepares them all."""
    app = typer.Typer(
        help=_HELP,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    only = typer.Typer()
    only.registered_commands = [
        each for group in _GROUPS for each in group.registered_commands if each.name == wanted
    ]
    for group in [only] if only.registered_commands else _GROUPS:
        app.add_typer(group)
    return app


def run() -> None:
    try:
        application(*sys.argv[1:2])(prog_name="bitbeast")
        output.results.flush()
    except BitbeastError as error:
        _fail(error, error.exit_status)
    except OSError as error:
        where = f"cannot use {error.filename}: " if error.filename else ""
        told = BitbeastError(f"{where}{error.strerror or error}")
        told.__notes__ = getattr(error, "__notes__", [])
        _fail(told, (InputError if error.filename else BitbeastError).exit_status)


def _fail(error: BitbeastError, status: int) -> NoReturn:
    print(f"error: {error}", *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
    output.results.discard()
    sys.exit(status)
