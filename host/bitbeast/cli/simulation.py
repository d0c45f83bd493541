"""sim and virtual-board."""

import json
from pathlib import Path
from typing import Annotated

import typer

import bitbeast
from bitbeast.cli import options as o
from bitbeast.cli.output import results, say
from bitbeast_tools.process import announce

app = typer.Typer()
_WIDTHS = ("1", "2", "4", "8")


@o.command(app)
def sim(
    neurons: o.Neurons,
    lanes: o.Lanes = None,
    backend: Annotated[
        str | None, o.text("Only the array (fpga), or only the soft core (mcu).")
    ] = None,
    seed: Annotated[int, o.number("Of the random networks.")] = 1,
    waves: Annotated[bool, typer.Option("--waves", help="Keep waveforms for GTKWave.")] = False,
    out: Annotated[Path, o.text("For Verilog, logs and waves.", "DIR")] = Path("build/sim"),
) -> None:
    """Compare the generated Verilog with the golden model under cocotb, for every model and width.

    Example: bitbeast sim --model beer --bits 3 --waves
    """
    model, bits = neurons.model, neurons.bits
    from bitbeast.hardware.bitstreams import is_soft
    from bitbeast_model import built_in_models
    from bitbeast_sim.matrix import Cell, run_cells

    soft = backend is not None and is_soft(backend)
    models = [
        neurons.make(model=name, bits=width)
        for name in ([model] if model else built_in_models())
        for width in ([bits] if bits else ["4"] if soft else _WIDTHS)
    ]
    benches = ("mcu",) if soft else ("array", "uart")
    cells = [Cell(bench, each, seed, lanes) for each in models for bench in benches]
    if not (backend or model or bits):  # the processor is the same for every model, and slow
        cells[:0] = [Cell(b, bitbeast.neuron_model("tanh"), seed) for b in ("mcu", "peripherals")]
    failures = {}
    for done, outcome in enumerate(run_cells(cells, out, waves), 1):
        verdict = "FAILED" if outcome.failures else f"{outcome.tests} tests passed"
        where = f"; waves in {outcome.folder}" * waves
        announce(f"[{done}/{len(cells)}] {outcome.cell.name}: {verdict}{where}")
        for failure in outcome.failures:
            announce(f"    {failure}")
            failures[outcome.cell.name] = outcome.failures
    if results.as_json:
        say(json.dumps({"benches": len(cells), "failures": failures}))
    if failures:
        raise bitbeast.BitbeastError(
            f"{len(failures)} of {len(cells)} benches failed. The same command repeats them; add "
            "--model and --bits to pick one, and --waves for its waveforms "
            "(with make, MODEL=, BITS= and WAVES=1)"
        )


@o.command(app)
def virtual_board(
    neurons: o.Neurons,
    board: o.Board = None,
    lanes: o.Lanes = None,
    backend: o.Kind = "fpga",
    latency_ms: Annotated[float, o.text("Added to each round trip.", "MS")] = 0,
    damage: Annotated[float, o.text("The chance that a byte is damaged.", "CHANCE")] = 0,
    fast_damage: Annotated[float, o.text("The same, but only above 2 Mbaud.", "CHANCE")] = 0,
    reset_every: Annotated[int, o.number("Reset after each so many bytes.")] = 0,
    unplug_every: Annotated[int, o.number("Vanish briefly after each so many bytes.")] = 0,
    stall_every: Annotated[int, o.number("Pause after each so many bytes.")] = 0,
    junk: Annotated[bool, typer.Option("--junk", help="Greet a host with stale bytes.")] = False,
    uart: Annotated[
        bool, typer.Option("--uart", help="Shift every bit through the UART, as faults do.")
    ] = False,
) -> None:
    """Simulate a board's gateware behind a serial port, and print the port. Ctrl-C stops it.

    Example: bitbeast virtual-board --model tanh --bits 4 --latency-ms 2
    """
    model = neurons.make()
    from bitbeast.hardware.bitstreams import is_soft
    from bitbeast_boards import DEFAULT_BOARD, find_board
    from bitbeast_sim.cable import Cable
    from bitbeast_sim.virtual_board import VirtualBoard

    kind = find_board(board or DEFAULT_BOARD)
    faults = damage, reset_every, unplug_every, stall_every, junk
    cable = Cable(latency_ms, *faults, uart=uart, fast_damage=fast_damage)
    running = VirtualBoard(kind, kind.core(model, lanes, soft=is_soft(backend)), cable)
    try:
        say(json.dumps({"port": running.port}) if results.as_json else running.port)
        announce(
            f"A virtual {kind.name} holds {model}. Use --backend {backend} --port {running.port}"
        )
        running.wait()
    finally:
        running.close()
        if running.faults:
            announce("Faults: " + ", ".join(f"{n:,} {what}" for what, n in running.faults.items()))
