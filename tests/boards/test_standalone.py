import json
import os
import re
from itertools import groupby
from unittest import mock

import pytest
from amaranth.sim import Simulator

import bitbeast
from bitbeast.backends.serial.line import Line
from bitbeast.exports import ExportRequest
from bitbeast_boards import find_board
from bitbeast_boards.pin_names import HeaderPins
from bitbeast_boards.pins import read_pins
from bitbeast_hdl.standalone import Standalone
from bitbeast_sim.matrix import Cell, run_cell, simulate
from helpers import ROOT, cli, cli_json

CRAWLER, CRAWLER_PINS = (
    ROOT / "examples/champions/crawler.json",
    ROOT / "examples/robots/crawler-pins.toml",
)
CONTROLLER = {
    "format": "bitbeast-controller",
    "version": 1,
    "model": "sigmoid",
    "bits": 4,
    "inputs": ["bump", "angle", "speed", "light"],
    "neurons": {"unused": {}, "go": {}},
    "links": [{"from": "bump", "to": "go", "weight": 15}],
    "outputs": {"wheel": "go"},
    "sensors": {"angle": {"low": -6, "high": 9}, "speed": {"low": -60, "high": 90}},
    "motors": {"wheel": {"low": -1, "high": 1}},
}
PINS = """
[mcp3008]
cs = "pmod1b.1"
clk = "pmod1b.2"
din = "pmod1b.3"
dout = "pmod1b.4"

[sensors]
bump = { kind = "switch", pin = "pmod1a.1" }
angle = { kind = "encoder", pins = ["pmod1a.2", "pmod1a.3"], per_count = 0.01 }
speed = { kind = "encoder-speed", pins = ["pmod1a.2", "pmod1a.3"], per_count = 0.01 }
light = { kind = "analog", channel = 2, counts = [1000, 0] }

[motors]
wheel = { kind = "bridge", pins = ["pmod2.1", "pmod2.2"], full = 2 }
"""


@pytest.fixture
def files(tmp_path):
    (tmp_path / "c.json").write_text(json.dumps(CONTROLLER))
    (tmp_path / "p.toml").write_text(PINS)
    return tmp_path / "c.json", tmp_path / "p.toml"


def wired(source, pins, board="icebreaker"):
    return read_pins(pins, ExportRequest(source).controller, HeaderPins(find_board(board)))


def standalone(source, pins, clock_hz):
    hookup = wired(source, pins)._replace(baud=clock_hz // 4)
    return Standalone(ExportRequest(source).unrolled(tabulate=True), hookup, clock_hz)


def bench(test, source, pins, clock_hz, folder):
    described = {
        "test": test,
        "clock_hz": clock_hz,
        "champion": str(source),
        "out": str(folder / "out"),
    }
    design = standalone(source, pins, clock_hz)
    assert simulate(design, "standalone_bench", folder / "bench", described) == (1, [])
    return (folder / "out").read_bytes()


def test_each_peripheral_keeps_to_its_specification(tmp_path):
    outcome = run_cell(Cell("peripherals", bitbeast.neuron_model("tanh")), tmp_path)
    assert (outcome.tests, outcome.failures) == (5, [])


@pytest.mark.accept
def test_the_crawler_goes_as_far_through_its_pins(tmp_path):
    travel = json.loads(bench("crawl", CRAWLER, CRAWLER_PINS, 200_000, tmp_path))
    champion = bitbeast.evaluate(CRAWLER, episodes=3, jobs=1)["descriptors"]["travel"]
    print(f"{travel:.3f} m through the pins, and {champion:.3f} m for the champion")
    assert champion > 0.24 and travel == pytest.approx(champion, rel=0.2)


def test_with_jitter_a_servo_still_gets_every_command(files):
    """The neuron flips at every iteration, so its command shows the parity of their number."""
    flipper = {
        "inputs": [],
        "sensors": {},
        "jitter": 3,
        "links": [{"from": "go", "to": "go", "weight": 0}],
    }
    files[0].write_text(json.dumps(CONTROLLER | flipper | {"model": "tanh"}))
    servo = 'kind = "servo"\npin = "pmod1a.1"\nmicroseconds = [1000, 2000]\nvalues = [-1, 1]'
    files[1].write_text(f"[motors.wheel]\n{servo}")
    unrolled = ExportRequest(files[0]).unrolled(tabulate=True)
    design, pin = standalone(*files, 75_000), []

    async def bench(ctx):
        for clock in range(22_000):
            ctx.set(design.button, not 1700 < clock < 2200)
            pin.append((await ctx.tick().sample(design.pmod1a_1))[-1])

    simulator = Simulator(design)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    widths, golden = [len(list(run)) for high, run in groupby(pin) if high], unrolled.golden()
    assert widths[:12] == [round(75 + 5 * golden.step([])[0]) for _ in range(12)]


def listen(controller, stream, ticks):
    """From a terminal that is sent `stream` once it has been opened."""
    master, slave = os.openpty()

    def opened(*arguments):
        line = Line(*arguments)
        os.write(master, stream)
        return line

    try:
        with mock.patch("bitbeast.views.traces.listening.Line", opened):
            return bitbeast.trace(controller, listen=ticks, port=os.ttyname(slave))
    finally:
        os.close(master), os.close(slave)


def test_sensors_reach_the_controller_and_trace_hears_them(files, tmp_path):
    stream = bench("sense", *files, 1_000_000, tmp_path)
    traced = listen(files[0], stream, 11)
    columns = {".".join(path): column.tolist() for path, column in traced.columns().items()}
    first, last = ({name: column[at] for name, column in columns.items()} for at in (1, -1))
    assert traced.ticks == list(range(11)) and "neuron.unused.output" not in columns
    assert first == first | {"board.armed": 0, "input.bump": 0, "input.light": 13, "motor.wheel": 8}
    assert last == last | {"board.armed": 1, "input.bump": 15, "input.light": 3, "motor.wheel": 15}
    # At tick 10 it has turned at -40 rad/s for 97 ms, from where it was armed.
    assert (last["input.speed"], last["input.angle"]) == (2, 2)
    with pytest.raises(bitbeast.InputError, match="another controller"):
        listen(CRAWLER, stream, 3)


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        (
            '"pmod2.2"',
            '"PMOD1A.1"',
            "pmod1a.1 is used twice: for the sensor 'bump', and for the motor",
        ),
        ('"pmod2.2"', '"pmod1a.5"', "the icebreaker has no pin 'pmod1a.5'"),
        ("wheel =", "# ", "the motor 'wheel' is not mapped"),
        ("wheel =", "whele =", "did you mean 'wheel'"),
        ("[motors]", "[motors]\n" + "".join(f"m{n} = {{}}\n" for n in range(30)), "motor 'm0'"),
        ("bump =", "# ", "the sensor 'bump' is not mapped"),
        (
            '"bridge", pins = ["pmod2.1", "pmod2.2"], full = 2',
            '"servo", pin = "pmod2.1", microseconds = [1000, 2000], values = [0, 0.5]',
            "servos take 500 to 2,500",
        ),
        ("[1000, 0]", "[1000, 0], values = [10, 90]", "never enter its range of 0 to 1"),
        ("[1000, 0]", "[5, 5]", "must differ"),
        ("[mcp3008]", "version = 2\n[mcp3008]", "version 1, not 2"),
    ],
)
def test_a_faulty_pin_file_is_refused_by_name(files, old, new, named):
    files[1].write_text(PINS.replace(old, new))
    with pytest.raises(bitbeast.InputError, match=named):
        bitbeast.build(controller=files[0], pins=files[1])


def test_a_pin_file_means_the_same_however_it_was_saved(files):
    clean = wired(*files)
    files[1].write_bytes(("\ufeff" + PINS.upper().replace("\n", "\r\n\r\n")).encode())
    assert wired(*files) == clean


def test_a_pin_that_the_board_shares_is_refused_unless_that_is_meant(tmp_path):
    text = CRAWLER_PINS.read_text().replace("pmod1a.1", "gpio0.12+").replace("pmod1a.2", "gpio0.2-")
    (file := tmp_path / "pins.toml").write_text(text)
    with pytest.raises(bitbeast.InputError, match="also leads to the ulx3s's ESP32"):
        wired(CRAWLER, file, "ulx3s")
    file.write_text(f"shared_pins = true\n{text}")
    assert wired(CRAWLER, file, "ulx3s").outputs[0].pins == ["gpio0_12p"]


def test_a_controller_needs_its_pins():
    done = cli("build", "--controller", CRAWLER)
    assert done.returncode == 2 and "--pins" in done.stderr


def meets_timing(controller, pins, out, board="icebreaker"):
    options = "--controller", controller, "--pins", pins, "--board", board, "--out", out
    print(built := cli_json("build", *options))
    return built["fmax_mhz"] >= built["clock_mhz"] >= 24


@pytest.mark.accept
def test_a_design_with_no_ram_builds(files, tmp_path):
    assert meets_timing(*files, tmp_path)


@pytest.mark.accept
def test_the_crawlers_bitstream_meets_timing(tmp_path):
    assert meets_timing(CRAWLER, CRAWLER_PINS, tmp_path)


@pytest.mark.accept
@pytest.mark.parametrize(
    ("champion", "board", "free"),
    [
        ("balancer-steer", "icebreaker", None),
        ("palm", "icebreaker", None),
        ("balancer-steer", "tangnano9k", (25, 26, 27, 28, 29, 30, 33, 34, 35, 40, 41, 42)),
        ("balancer-steer", "ulx3s", [f'"gpio0.{n}{side}"' for n in range(6) for side in "+-"]),
    ],
)
def test_a_robot_with_an_imu_meets_timing(tmp_path, champion, board, free):
    text = CRAWLER_PINS.with_name(f"{champion.removesuffix('-steer')}-pins.toml").read_text()
    for pin in free or ():
        text = re.sub(r'"pmod[^"]*"', str(pin), text, count=1)
    (tmp_path / "pins.toml").write_text(text)
    assert meets_timing(
        CRAWLER.with_name(f"{champion}.json"), tmp_path / "pins.toml", tmp_path, board
    )
