"""trace and stimulus."""

from collections import deque
from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Annotated

import typer

import bitbeast
from bitbeast.cli import options as o
from bitbeast.cli.output import results, write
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
    from bitbeast.views.traces import SPOOL_BYTES, Trace, trace_in_parts
    from bitbeast.views.traces.formats import FORMATS, JsonSpool, as_csv

    if out and out.suffix.lower() not in FORMATS:
        raise bitbeast.InputError(f"--out must end in {' or '.join(FORMATS)}, unlike {out}")
    if out:
        check_new(out)
    setup = Setup.parse(backend.given())
    with (
        closing(trace_in_parts(pick.source(source), inputs, signals, seed, listen, setup)) as made,
        SpooledTemporaryFile(SPOOL_BYTES) as spool,  # a board may fail, so print only at the end
    ):
        # Inputs and boards fail by the first part, which is before any file is begun.
        parts: Iterator[Trace] = chain([next(made)], made)
        if results.as_json:
            parts = map((columns := JsonSpool(spool)).keep, parts)
        if out:
            write_new({out: map(str.encode, FORMATS[out.suffix.lower()](parts))})
        if results.as_json:
            deque(parts, maxlen=0)  # takes any that are left
            results.writelines(columns.text())
        elif not out:
            for piece in as_csv(parts):  # `writelines` would hold them all in memory
                spool.write(piece.encode())
            spool.seek(0)
            results.writelines(map(bytes.decode, spool))


@o.command(app)
def stimulus(
    out: Annotated[Path, o.text("A new .png, .svg or .pdf file.", "FILE")],
    neurons: o.Neurons,
) -> None:
    """Draw how one neuron answers inhibition and excitation, at several widths or a list of --bits.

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
