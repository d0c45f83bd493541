"""The manual is complete, and what it tells a user to type works."""

import re
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

import bitbeast
from bitbeast.catalog import SEARCHES, TASKS, experiment_keys
from bitbeast.cli import application
from bitbeast_model import built_in_models
from helpers import ROOT, SMALL, cli, flags

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
TEXT = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
COMMANDS = typer.main.get_command(application())
EVERY_PAGE = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)

FIRST, OF_THE_MODEL = ("evolve", "study"), ("neuron_model", "load_plugin")
ONLY_PARSED = re.compile(
    r"^(build|flash|doctor|watch|sim|virtual-board) |--scheduler|--listen|/dev/"
    r"|thesis-|/(creatures|mixed|delays)\.toml|--backend fpga(?!.* --port virtual)"
)
"""These need a board, a window or a cluster, or take minutes. Other tests cover them."""


def blocks(page):
    return re.findall(
        r"^ *```(sh|python)\n(.*?)^ *```", page.read_text(encoding="utf-8"), re.S | re.M
    )


def leaves(command, path=()):
    for name, child in getattr(command, "commands", {}).items():
        yield from leaves(child, (*path, name))
    if path:
        yield path, command


def parse(words):
    command = COMMANDS
    while hasattr(command, "commands"):
        command, words = command.commands[words[0]], words[1:]
    plugins = {at + 1 for at, word in enumerate(words) if word == "--plugin"}
    assert all((ROOT / words[at]).exists() for at in plugins)
    command.make_context(
        "bitbeast", [w for at, w in enumerate(words) if not {at, at + 1} & plugins]
    )


def shrunk(words):
    """The same command, with far less work."""
    seconds = ["--set", "seconds=1"] * (
        not re.search("gym:|thermostat|double|hopper", " ".join(words))
    )
    brief = [*flags(SMALL), *seconds, "--jobs", "1"]
    extra = {
        "evolve": [*brief, "--population", "6", "--generations", "2"],
        "sweep": [*brief, "--widths", "2", "--seeds", "2", "--no-luts"],
        "distil": [*flags(SMALL), "--jobs", "1", "--bits", "4", "--neurons", "0"],
        "evaluate": ["--episodes", "2", "--jobs", "1"],
        "resume": ["--generations", "3"],
        "render": ["--seconds", "0.2", "--width", "64"],
    }
    return words + (
        ["--set", "generations=2"] if words[:2] == ["study", "run"] else extra.get(words[0], [])
    )


def type_in(line):
    program, *words = shlex.split(line, comments=True) or [""]
    if program == "make":
        subprocess.run(["make", "-n", *words], cwd=ROOT, check=True, capture_output=True)
    elif program in ("cc", "iverilog"):
        subprocess.run(line, shell=True, check=True)
    elif program == "bitbeast" and ONLY_PARSED.search(" ".join(words) + " "):
        parse(words)
    elif program == "bitbeast":
        if "--cell" in words:  # a short run fills other cells
            run = next(word for word in words if word.startswith("runs/"))
            words[words.index("--cell") + 1] = ",".join(
                map(str, bitbeast.Run.open(run).archive()[0]["cell"])
            )
        if "--plugin" in words:  # which would stay loaded in this process
            done = cli(*shrunk(words))
            assert done.returncode == 0, done.stderr
        else:
            assert (
                CliRunner().invoke(application(), shrunk(words), catch_exceptions=False).exit_code
                == 0
            ), line
    else:
        assert program in ("", "source", "pip", "sudo", "dask", "python"), line


@EVERY_PAGE
def test_a_pages_commands_and_code_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    for language, text in blocks(page):
        if language == "python":
            subprocess.run([sys.executable, "-c", text], check=True)
        else:
            for line in text.replace("\\\n", " ").splitlines():
                type_in(line)


@EVERY_PAGE
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        file = page.parent / (target or page.name)
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.M)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_every_key_model_command_and_call_is_documented():
    names = {
        *built_in_models(),
        *bitbeast.__all__,
        *(" ".join(path) for path, _ in leaves(COMMANDS)),
    }
    for task in TASKS:
        for search in SEARCHES:
            given = {"task": task + ":X" * (task in ("gym", "urdf", "mjcf")), "search": search}
            keys, named = experiment_keys(given)
            assert named.items() >= given.items()
            names |= {task, search, *keys.model_fields}
    assert [name for name in names if not re.search(f"`{name}[`( :]", TEXT)] == []


def test_every_commands_help_has_an_example_that_parses():
    for path, command in leaves(COMMANDS):
        example = shlex.split(command.help.partition("Example: bitbeast ")[2])
        assert tuple(example[: len(path)]) == path
        parse(example)


def test_every_public_call_has_an_example_and_they_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    bitbeast.evolve("enclose", "runs/enclose", engine="analytic", seconds=2, jobs=1, **SMALL)
    calls = [name for name in bitbeast.__all__ if name.islower() and name not in OF_THE_MODEL]
    for name in sorted([*calls, "Run", "Study", "Specimen"], key=lambda n: n not in FIRST):
        example = textwrap.dedent(getattr(bitbeast, name).__doc__.partition("Example:")[2]).strip()
        code = compile(example, name, "exec")
        assert f"bitbeast.{name}" in example
        if name not in ("build", "flash", "watch", "doctor"):
            exec(code, {"bitbeast": bitbeast, "Path": Path})


def test_a_type_checker_sees_the_public_names(tmp_path):
    (file := tmp_path / "script.py").write_text(
        "import bitbeast\n"
        "bitbeast.evolve('pole', 'run', bits=2, kicks=False)['score']\n"
        "bitbeast.evolve('pole', 'run', backend='gpu')\n"
        "bitbeast.show('run')['scoer']\n"
        "bitbeast.load('run').predcit([0])\n"
    )
    done = subprocess.run(
        [sys.executable, "-m", "mypy", file], cwd=ROOT, capture_output=True, text=True
    )
    assert re.findall(r"script.py:(\d): error", done.stdout) == ["3", "4", "5"]
