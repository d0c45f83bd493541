"""Follows a page of the manual as a reader would. docs/contributing.md says how to mark a block."""

import json
import re
import shlex
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import typer
from typer.testing import CliRunner

import bitbeast
from bitbeast.cli import application
from bitbeast.studies.plan import Plan
from bitbeast_boards import usb
from helpers import COMMAND, ROOT, SMALL, cli, flags, needs

COMMANDS = typer.main.get_command(application())
DATA = ("toml", "json", "c", "text")
"""The languages of blocks that hold no command."""
SLOW = re.compile(
    r"make (hil|flash|sim)|dask |bitbeast (build|flash|doctor|watch|sim|virtual-board)\b"
    r"|.*(--scheduler|--listen|--backend (fpga|mcu)(?!.* --port virtual))"
    r"|bitbeast study run (?!\S*first\.toml)"
)
"""Outside `make accept` these are only parsed."""
EXPLAINED = {
    r"source \.venv/bin/activate|make install": "this test is running in that environment",
    r"pip install .*": "test_install.py installs bitbeast",
    r"make (test|accept)": "they run this test",
    r"make lint": "CI runs it",
    r"make sim": "`make accept` begins with it",
    r"make docs": "another test checks what it writes",
    r"make test-board .*": "`make test` runs those tests on the virtual board",
}
"""The commands that are never run from a page, and why."""


class Block(NamedTuple):
    mark: str
    language: str
    text: str

    def lines(self):
        lines = (
            re.sub(r"(^|\s)#.*", "", line) for line in self.text.replace("\\\n", " ").split("\n")
        )
        return [line.strip() for line in lines if line.strip()]


def blocks(page):
    pattern = r"^(?: *<!-- ([^\n]*?) -->\n)? *```(\w*)\n(.*?)^ *```"
    return [Block(*found) for found in re.findall(pattern, page, re.S | re.M)]


def is_slow(block):
    return block.mark == "slow" or (block.language == "sh" and any(map(SLOW.match, block.lines())))


def parse(words):
    command = COMMANDS
    while hasattr(command, "commands"):
        command, words = command.commands[words[0]], words[1:]
    plugins = {at + 1 for at, word in enumerate(words) if word == "--plugin"}
    assert all(Path(words[at]).exists() or (ROOT / words[at]).exists() for at in plugins)
    command.make_context(
        "bitbeast", [w for at, w in enumerate(words) if not {at, at + 1} & plugins]
    )


def shrunk(words):
    """The same command, with far less work."""
    untimed = re.search("gym:|thermostat|tank|double|hopper", " ".join(words))
    brief = [*flags(SMALL), *["--set", "seconds=1"] * (not untimed), "--jobs", "1"]
    extra = {
        "evolve": [*brief, "--population", "6", "--generations", "2"],
        "sweep": [*brief, "--widths", "2", "--seeds", "2", "--no-luts"],
        "distil": [*flags(SMALL), "--jobs", "1", "--bits", "4", "--neurons", "0"],
        "evaluate": ["--episodes", "2", "--jobs", "1"],
        "resume": ["--generations", "3", "--jobs", "1"],
        "render": ["--seconds", "0.2", "--width", "64"],
        "watch": ["--episodes", "1"],
    }
    local_study = words[:2] == ["study", "run"] and "--scheduler" not in words
    return words + (["--jobs", "1"] if local_study else extra.get(words[0], []))


def on_the_virtual_board(words):
    """In place of each board that the command would look for or open."""
    if not {"fpga", "mcu"} & {*words} or words[0] in ("build", "flash", "sim", "virtual-board"):
        return words
    line = re.sub(r" --baud \d+", "", shlex.join(words))
    line = re.sub(r"--port \S+", "--port virtual", line)
    return shlex.split(line) + ["--port", "virtual"] * ("--port" not in line)


class Reader(ExitStack):
    """Works in the present folder. No attached board is ever seen, so none is flashed."""

    def __init__(self, monkeypatch):
        super().__init__()
        self._runs, self._scheduler_port, whole = 0, None, Plan.settings

        def tiny(plan, *arguments):  # a study's factors may set its size, which no option overrides
            keys = whole(plan, *arguments)
            brief = {"seconds": 1} if keys["task"] in ("creature", "follow") else {}
            return keys | SMALL | brief

        monkeypatch.setattr(Plan, "settings", tiny)
        monkeypatch.setattr(usb, "ports", list)

    def follow(self, page, slow_too):
        for block in blocks(page):
            assert re.fullmatch(r"|slow|save as: \S+|not run: \S.*", block.mark), block.mark
            assert block.language in ("sh", "python", *DATA), f"name the language of:\n{block.text}"
            if block.mark.startswith("save as: "):
                Path(block.mark.removeprefix("save as: ")).write_text(block.text, encoding="utf-8")
            wanted = not block.mark.startswith("not run") and (slow_too or block.mark != "slow")
            if block.language == "python":
                compile(block.text, "the block", "exec")
                if wanted and not block.mark.startswith("save as"):
                    subprocess.run([sys.executable, "-c", block.text], check=True)
            elif block.language == "sh":
                for line in block.lines():
                    run = wanted and (slow_too or not SLOW.match(line))
                    self._type_in(line, run, explained=block.mark.startswith("not run"))

    def _type_in(self, line, run, explained=False):
        program, *words = shlex.split(line)
        explained = explained or any(re.fullmatch(each, line) for each in EXPLAINED)
        if program == "make":
            recipe = subprocess.check_output(["make", "-n", *words], cwd=ROOT, text=True)
            ours = re.findall(r"^\.venv/bin/(bitbeast .*)", recipe.replace("\\\n", " "), re.M)
            assert ours or explained, f"nothing runs or explains: {line}"
            for each in ours:
                self._runs += 1
                self._type_in(
                    re.sub(r"\$\(date .*?\)", str(self._runs), each), run and not explained
                )
        elif program == "bitbeast":
            (self._bitbeast if run else parse)(words)
        elif not explained:
            assert program in ("cc", "iverilog", "dask"), f"nothing runs or explains: {line}"
            if run and program == "dask":
                self._dask(words[:-1])
            elif run:
                subprocess.run(line, shell=True, check=True)

    def _start(self, command, **options):
        process = self.enter_context(subprocess.Popen(command, **options))
        self.callback(process.terminate)
        return process

    def _dask(self, words):
        """The cluster is our own, on a free port."""
        if words[0] == "scheduler":
            with socket.create_server(("127.0.0.1", 0)) as free:
                self._scheduler_port = str(free.getsockname()[1])
            words = [*words, "--port", self._scheduler_port]
        self._start([sys.executable, "-m", "dask", *self._on_our_cluster(words)])

    def _on_our_cluster(self, words):
        return [re.sub(r"^tcp://.*", f"tcp://127.0.0.1:{self._scheduler_port}", w) for w in words]

    def _bitbeast(self, words):
        words = self._on_our_cluster(shrunk(on_the_virtual_board(words)))
        if "--cell" in words:  # a short run fills other cells
            run = next(word for word in words if word.startswith("runs/"))
            cell = bitbeast.Run.open(run).archive()[0]["cell"]
            words[words.index("--cell") + 1] = ",".join(map(str, cell))

        if words[0] == "virtual-board":
            board = self._start([*COMMAND, *words, "--json"], stdout=subprocess.PIPE)
            assert Path(json.loads(board.stdout.readline())["port"]).exists()
            board.send_signal(signal.SIGINT)
            assert board.wait() == 130
        elif words[0] == "watch":
            needs("xvfb-run")
            subprocess.run(["xvfb-run", "-a", *COMMAND, *words], check=True)
        elif "--plugin" in words and words[0] != "flash":  # it would stay loaded in this process
            done = cli(*words)
            assert done.returncode == 0, done.stderr
        else:
            done = CliRunner().invoke(application(), words)
            if words[0] in ("flash", "doctor") or "--listen" in words:
                said = f"{done.output} {done.exception}"
                assert done.exit_code and re.search(r"no \w+ (is attached|on USB)", said), said
            elif done.exit_code:
                raise AssertionError(f"{shlex.join(words)}\n{done.output}") from done.exception
