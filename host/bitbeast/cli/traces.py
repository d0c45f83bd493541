"""trace and stimulus."""

import io
from pathlib import Path
from typing import Annotated

import typer

import bitbeast

from ..files import check_new, write_new
from . import options as o
from .output import report, results

app = typer.Typer()


@app.command()
def trace(
    source: Annotated[Path, typer.Argument(metavar="RUN|CONTROLLER.json")],
    inputs: Annotated[Path | None, o.text("A row of levels a tick.", "FILE.csv")] = None,
    signals: Annotated[bool, typer.Option("--signals", help="The inputs run from 0 to 1.")] = False,
    out: Annotated[
        Path | None, o.text("A new .csv or .vcd file, in place of standard output.", "FILE")
    ] = None,
    seed: Annotated[int, o.number("Picks the episode and the random start.")] = 0,
    listen: Annotated[int | None, o.text("Record a board that runs by itself.", "TICKS")] = None,
    generation: o.Generation = None,
    cell: o.Cell = None,
    backend: o.Backend = None,
    port: o.Port = None,
    board: o.Board = None,
    plugins: o.Plugins = None,
    as_json: o.Json = False,
) -> None:
    """Write every signal and state of a controller, tick by tick. With no inputs, a run plays.

    Example: bitbeast trace examples/latch.json --inputs examples/latch.csv
    """
    setup = o.setup(locals())
    from ..traces.formats import WRITERS, write_csv

    if out and out.suffix.lower() not in WRITERS:
        raise bitbeast.InputError(f"--out must end in {' or '.join(WRITERS)}, unlike {out}")
    if out:
        check_new(out)
    picked = o.picked(source, locals())
    traced = bitbeast.trace(picked, inputs, signals=signals, seed=seed, listen=listen, **setup)
    if out:
        WRITERS[out.suffix.lower()](traced, text := io.StringIO())
        write_new({out: text.getvalue().encode()})
    if as_json:
        columns = {".".join(path): column.tolist() for path, column in traced.columns().items()}
        report({"ticks": len(traced.inputs), "columns": columns}, as_json, dict)
    elif not out:
        write_csv(traced, results)


@app.command()
def stimulus(
    out: Annotated[Path, o.text("A new .png, .svg or .pdf file.", "FILE")],
    model: o.Model = None,
    bits: Annotated[
        str | None, o.text("Widths, such as 2,4,float; all by default.", "LIST")
    ] = None,
    weight_bits: o.WeightBits = None,
    state_bits: o.StateBits = None,
    tick: o.Tick = None,
    plugins: o.Plugins = None,
    as_json: o.Json = False,
) -> None:
    """Draw how one neuron answers inhibition and excitation, at each width.

    Example: bitbeast stimulus --model beer --out beer.png
    """
    values = dict(locals())
    from ..backends import Setup
    from ..pictures import picture_format
    from ..traces.stimulus import draw

    image_format = picture_format(out.suffix)
    widths = bits.split(",") if bits else list("1234568")
    if not bits and o.model(values).has_equations:
        widths.append("float")
    real = {"weight_bits": None, "state_bits": None}
    models = [o.model(values | {"bits": w} | (real if w == "float" else {})) for w in widths]
    write_new({out: draw(models, Setup.parse({"backend": "golden"}), image_format)})
    report({"files": [str(out)]}, as_json, lambda _: {"wrote": out})
