"""trace and stimulus."""

from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from shutil import copyfileobj
from tempfile import SpooledTemporaryFile
from typing import Annotated

import typer

import bitbeast
from bitbeast.cli import options as o
from bitbeast.cli.output import report, results, write
from bitbeast.files import check_new, write_new

app = typer.Typer()


@o.command(app)
def trace(
    source: o.AnySource,
    pick: o.Pick,
    backend: o.Backend,
    inputs: Annotated[Path | None, o.text("A row of levels a tick.", "FILE.csv")] = None,
    signals: Annotated[bool, typer.Option("--signals", help="The inputs run from 0 to 1.")] = False,
    out: Annotated[
        Path | None, o.text("A new .csv or .vcd file, in place of standard output.", "FILE")
    ] = None,
    seed: Annotated[int, o.number("Picks the episode and the random start.")] = 0,
    listen: Annotated[int | None, o.text("Record a board that runs by itself.", "TICKS")] = None,
) -> None:
    """Write every signal and state of a controller, tick by tick. With no inputs, a run plays.

    Example: bitbeast trace examples/latch.json --inputs examples/latch.csv
    """
    from bitbeast.backends import Setup
    from bitbeast.views.traces import SPOOL_BYTES, joined, trace_in_parts
    from bitbeast.views.traces.formats import FORMATS, as_csv

    if out and out.suffix.lower() not in FORMATS:
        raise bitbeast.InputError(f"--out must end in {' or '.join(FORMATS)}, unlike {out}")
    if out:
        check_new(out)
    setup = Setup.parse(backend.given())
    with closing(trace_in_parts(pick.source(source), inputs, signals, seed, listen, setup)) as made:
        # Inputs and boards fail by the first part, which is before any file is begun.
        held = list(made if results.as_json else islice(made, 1))
        parts = chain(held, made)
        if out:
            write_new({out: map(str.encode, FORMATS[out.suffix.lower()](parts))})
        if results.as_json:
            whole = joined(held)
            columns = {".".join(path): each.tolist() for path, each in whole.columns().items()}
            report({"ticks": len(whole.inputs), "columns": columns}, dict)
        elif not out:
            with SpooledTemporaryFile(SPOOL_BYTES, "w+", encoding="utf-8", newline="") as text:
                for piece in as_csv(parts):  # all of it, since a board may yet fail
                    text.write(piece)
                text.seek(0)
                copyfileobj(text, results)
                results.flush()


@o.command(app)
def stimulus(
    out: Annotated[Path, o.text("A new .png, .svg or .pdf file.", "FILE")],
    neurons: o.Neurons,
) -> None:
    """Draw how one neuron answers inhibition and excitation, at each width, or at a list of --bits.

    Example: bitbeast stimulus --model beer --out beer.png
    """
    from bitbeast.backends import Setup
    from bitbeast.views.plots import picture_format
    from bitbeast.views.traces.stimulus import draw

    image_format = picture_format(out.suffix)
    widths = neurons.bits.split(",") if neurons.bits else list("1234568")
    if not neurons.bits and neurons.make().has_equations:
        widths.append("float")
    real = {"weight_bits": None, "state_bits": None}
    models = [neurons.make(bits=width, **(real if width == "float" else {})) for width in widths]
    write(out, lambda: draw(models, Setup.parse({"backend": "golden"}), image_format))
