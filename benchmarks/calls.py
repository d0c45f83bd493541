"""Every command and call, on a small and a large input, here and at the release.

It takes about six minutes. Name some rows, such as `show trace`, to time only those. The rows of
`predict` need `pip install stable-baselines3`.
"""

import contextlib
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import numpy as np
from _earlier import RELEASED, ROOT, python, tree_of

from bitbeast_tools.cache import cache_root

BRIEF = "--set candidates=2 --set validation_episodes=2 --set test_episodes=4 --jobs 1"
POLE = f"pole --engine analytic --set episodes=1 --set seconds=0.2 {BRIEF}"
INPUTS = {  # the release makes them, so that both trees read the same files
    "small": "evolve pole --engine analytic --generations 3",
    "long": f"evolve {POLE} --generations 1000 --population 20",
    "crowded": f"evolve {POLE} --generations 10 --population 2000",
    "wide": f"evolve {POLE} --generations 2 --neurons 40 --model beer --bits 8",
    "rover": f"evolve enclose --search map-elites --generations 2 --population 10 {BRIEF} "
    """--set descriptors=["bumping"]""",
    "few": "study run few.toml --jobs 1",
    "many": "study run many.toml --jobs 1",
}
STUDY = """task = "pole"
engine = "analytic"
generations = 1
population = 4
candidates = 2
validation_episodes = 2
test_episodes = 4
replicates = {}
[factors]
model = ["tanh", "sigmoid"]
bits = [2, 4]
timing = ["sync", "async"]
"""
A1, CRAWLER, SINE = (f"examples/champions/{name}.json" for name in ("a1", "crawler", "sine"))
COMMANDS = {  # {out} is a new path, {copy} a copy of the input before it, and {n} a new number
    "--help": ["--help"],
    "show": ["show small", "show long", "show crowded"],
    "evaluate": ["evaluate small", "evaluate wide --episodes 10000"],
    "export c": [
        f"export {run} --format c --seed {{n}} --out {{out}}" for run in ("small", "wide")
    ],
    "export json": ["export small --out {out}", "export wide --out {out}"],
    "export champion": [f"export {r} --format champion --out {{out}}" for r in ("small", "long")],
    "export mjcf": [f"export {SINE} --format mjcf --out {{out}}"],
    "trace": [
        "trace small --out {out}.csv",
        "trace small --inputs 100000.csv --out {out}.csv",
        "trace small --inputs 1000000.csv --out {out}.csv",
        "trace wide --inputs signals.csv --signals --out {out}.vcd",
    ],
    "resume": [
        "resume small {copy} --generations 4",
        "resume long {copy} --generations 1001",
        "resume crowded {copy} --generations 11",
    ],
    "report": [
        f"report {each} --out {{out}}.html" for each in ("small", "long", A1, "few", "many")
    ],
    "archive": ["archive rover"],
    "paths": [f"paths rover --episodes {count} --out {{out}}.png" for count in (1, 4)],
    "render": [f"render {CRAWLER} --seconds {s} --width 240 --out {{out}}.gif" for s in (0.2, 2)],
    "stimulus": ["stimulus --model beer --out {out}.png"],
    "study run": [f"study run {name}.toml --jobs 1 --out {{out}}" for name in ("few", "many")],
    "study resume": ["study resume many {copy} --replicates 21 --jobs 1"],
    "study show": ["study show few", "study show many"],
    "study analyse": ["study analyse few", "study analyse many"],
    "study export": [f"study export {name} --out {{out}}.csv" for name in ("few", "many")],
    "sweep": [f"sweep {POLE} --generations 1 --widths 2,4 --seeds 3 --no-luts --out {{out}}"],
    "boards": ["boards", "boards --model beer --bits 8"],
}
NEW_COMMANDS = {
    "check": ["check pole", "check examples/robots/a1.toml"],
    "firmware": ["firmware --out {out}"],
    "export arduino": [
        "export examples/champions/palm.json --format arduino "
        "--pins examples/robots/palm-uno.toml --out {out}"
    ],
}
CALLS = {  # each is timed after a first call, which imports what it needs
    "Run.open": ["Run.open('small')", "Run.open('long')", "Run.open('crowded')"],
    "Specimen.open": [f"Specimen.open('{each}').controller()" for each in ("small", "wide", A1)],
    "Study.open": [f"Study.open('{name}').table()" for name in ("few", "many")],
    "trace()": ["trace('small')", "trace('small', '100000.csv')"],
    "evaluate()": ["evaluate('small')"],
}
NEW_CALLS = {"load": ["load('small')", "load('wide')"]}
TIMED_CALL = """
import sys, time, timeit, bitbeast
timer = timeit.Timer("bitbeast." + sys.argv[1], timer=time.process_time, globals=globals())
timer.timeit(1)
print(min(timer.repeat(3, 1)))
"""
PEAK = """
import resource, subprocess, sys
subprocess.run([sys.executable, *sys.argv[1:]], check=True, stdout=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(peak >> (20 if sys.platform == "darwin" else 10))
"""
OFTEN = "show small", "evaluate small", "export small --format c"
"""The mean of eleven turns is taken of these. Others run once."""


def make_inputs(released: Path, wanted: str) -> None:
    rng = np.random.default_rng(0)
    shutil.copytree(ROOT / "examples", "examples")
    shutil.copytree(released / "examples", "examples", dirs_exist_ok=True)
    Path("few.toml").write_text(STUDY.format(2))
    Path("many.toml").write_text(STUDY.format(20))
    for rows in (100_000, 1_000_000) if "trace" in wanted else ():
        np.savetxt(f"{rows}.csv", rng.integers(0, 16, (rows, 4)), "%d", ",")
    np.savetxt("signals.csv", rng.random((20_000, 4)), "%.4f", ",")
    for name, command in INPUTS.items():
        if name in wanted:
            python(released, "-m", "bitbeast", *command.split(), "--out", name)


def run(tree: Path, command: str) -> tuple[float, str]:
    """Its processor seconds, and for a trace its peak memory."""
    with tempfile.TemporaryDirectory() as folder:
        number = np.random.default_rng().integers(1 << 30)  # so that no compiled export is cached
        words = command.format(out=f"{folder}/out", copy="{copy}", n=number).split()
        if "{copy}" in words:
            at = words.index("{copy}")
            words[at - 1 : at + 1] = [shutil.copytree(words[at - 1], f"{folder}/copy")]
        measured = ["-c", PEAK] if words[0] == "trace" else []
        kernels = set(cache_root().glob("c/*"))
        printed, seconds = python(tree, *measured, "-m", "bitbeast", *words)
    if kernels != set(cache_root().glob("c/*")):  # one was compiled, which happens only once
        return run(tree, command)
    return seconds, f" and {int(printed or 0)} MB" if measured else ""


def row(title: str, figures: list[tuple[float, str]], scale: int, unit: str) -> None:
    *before, now = (f"{seconds * scale:.2f} {unit}{more}" for seconds, more in figures)
    ratio = f"{figures[1][0] / figures[0][0]:.2f}" if before else ""
    print(f"| `{title}` | {''.join(before)} | {now} | {ratio} |", flush=True)


def time_command(trees: list[Path], command: str) -> None:
    turns = [
        [run(tree, command) for tree in trees]
        for _ in range(11 if command.startswith(OFTEN) else 1)
    ]
    figures = [(fmean(s for s, _ in own), own[0][1]) for own in zip(*turns, strict=True)]
    title = command.replace(POLE, "pole").replace("examples/champions/", "").replace("{out}.", "F.")
    for filler in (" --out {out}", " {copy}", " --seed {n}", " --jobs 1"):
        title = title.replace(filler, "")
    row(title, figures, 1, "s")


def time_call(trees: list[Path], call: str) -> None:
    figures = [(float(python(tree, "-c", TIMED_CALL, call)[0] or 0), "") for tree in trees]
    row(call.replace("examples/champions/", ""), figures, 1000, "ms")


def chosen(*tables: dict[str, list[str]]) -> Iterator[tuple[str, bool]]:
    """Each line that was asked for, and whether the release has it."""
    for table, released in zip(tables, (True, False), strict=True):
        for name, lines in table.items():
            if name in (sys.argv[1:] or table):
                yield from ((line, released) for line in lines)


def main() -> None:
    commands, calls = list(chosen(COMMANDS, NEW_COMMANDS)), list(chosen(CALLS, NEW_CALLS))
    with tree_of() as old, tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for tree in (old, ROOT):
            python(tree, "-m", "compileall", "-q", *tree.glob("*/bitbeast*/"))
        make_inputs(old, str(commands + calls))
        print(f"| Command or call | {RELEASED} | Now | Ratio |\n| --- | --- | --- | --- |")
        for timed, lines in ((time_command, commands), (time_call, calls)):
            for line, released in lines:
                timed([old, ROOT] if released else [ROOT], line)
        if "predict" in (sys.argv[1:] or ["predict"]):
            from _predict import race

            race()


if __name__ == "__main__":
    main()
