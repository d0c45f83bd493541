"""trace and stimulus."""

import io
from pathlib import Path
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
    from bitbeast.views.traces.formats import WRITERS, write_csv

    if out and out.suffix.lower() not in WRITERS:
        raise bitbeast.InputError(f"--out must end in {' or '.join(WRITERS)}, unlike {out}")
    if out:
        check_new(out)
    picked = pick.source(source)
    traced = bitbeast.trace(
        picked, inputs, signals=signals, seed=seed, listen=listen, **backend.given()
    )
    if out:
        WRITERS[out.suffix.lower()](traced, text := io.StringIO())
        write_new({out: text.getvalue().encode()})
    if results.as_json:
        columns = {".".join(path): column.tolist() for path, column in traced.columns().items()}
        report({"ticks": len(traced.inputs), "columns": columns}, dict)
    elif not out:
        write_csv(traced, results)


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
