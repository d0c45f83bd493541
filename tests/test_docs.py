"""The manual is complete, and what it tells a user to type works."""

import re
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import bitbeast
from bitbeast.catalog import SEARCHES, TASKS, experiment_keys
from bitbeast_model import built_in_models
from helpers import ROOT, SMALL
from manual import COMMANDS, Reader, blocks, is_slow, parse

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
TEXT = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
EVERY_PAGE = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)

FIRST, OF_THE_MODEL = ("evolve", "study"), ("neuron_model", "load_plugin")


def leaves(command, path=()):
    for name, child in getattr(command, "commands", {}).items():
        yield from leaves(child, (*path, name))
    if path:
        yield path, command


def read(page):
    return page.read_text(encoding="utf-8")


@pytest.fixture
def reader(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    with Reader(monkeypatch) as made:
        yield made


@EVERY_PAGE
def test_a_pages_quick_commands_and_code_run(page, reader):
    reader.follow(read(page), slow_too=False)


@pytest.mark.accept
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(map(is_slow, blocks(read(page))))],
    ids=lambda page: page.stem,
)
def test_all_of_a_pages_commands_and_code_run(page, reader):
    reader.follow(read(page), slow_too=True)


@pytest.mark.parametrize(
    "text",
    [
        "```sh\nunheard-of --help\n```",
        "```sh\nmake unheard-of\n```",
        "```sh\nmake help\n```",
        "```bash\nbitbeast boards\n```",
        "```\nbitbeast boards\n```",
        "<!-- not run: -->\n```sh\nbitbeast boards\n```",
    ],
)
def test_a_command_that_is_neither_run_nor_explained_fails(text, reader):
    with pytest.raises((AssertionError, subprocess.CalledProcessError)):
        reader.follow(text, slow_too=False)


def test_the_tables_of_keys_are_those_of_the_code():
    command = [sys.executable, ROOT / "docs/keys/make.py", "--check"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_each_script_that_the_manual_names_is_there():
    named = re.findall(r"`((?:benchmarks|tests|examples|docs)/[\w/.-]+)`", TEXT)
    assert [name for name in named if not (ROOT / name).exists()] == []


@EVERY_PAGE
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", read(page)):
        file = page.parent / (target or page.name)
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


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
