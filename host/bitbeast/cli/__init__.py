"""The command line. A command imports what it needs only when it runs."""

import sys

import typer

from bitbeast_tools.errors import BitbeastError, InputError

from . import exports, hardware, runs, simulation, studies, traces, views

app = typer.Typer(
    help="Evolve robot controllers with 1-to-8-bit neurons, and run them bit for bit on an FPGA.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for group in (runs, studies, views, traces, exports, hardware, simulation):
    app.add_typer(group.app)


def main() -> None:
    try:
        app(prog_name="bitbeast")
    except BitbeastError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    except OSError as error:
        if error.filename is None:
            raise
        print(f"error: cannot use {error.filename}: {error.strerror}", file=sys.stderr)
        sys.exit(InputError.exit_status)
