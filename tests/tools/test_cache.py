import ctypes
import errno
import os
import shutil
import sys
from types import SimpleNamespace

import pytest

from bitbeast_tools.cache import cached
from bitbeast_tools.compiler import c_library
from bitbeast_tools.errors import BitbeastError
from bitbeast_tools.process import run


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("BITBEAST_CACHE", str(tmp_path))


def test_a_build_runs_once_for_its_inputs_and_again_after_a_failure():
    built = []

    def fail(folder):
        (folder / "half").touch()
        raise BitbeastError("stopped")

    with pytest.raises(BitbeastError):
        cached("kind", {"a": "1"}, fail, recipe=0)
    first = cached("kind", {"a": "1"}, built.append, recipe=0)
    assert not (first / "half").exists()
    assert cached("kind", {"a": "1"}, built.append, recipe=0) == first
    cached("kind", {"a": "2"}, built.append, recipe=0)
    cached("kind", {"a": "1"}, built.append, recipe=1)
    assert len(set(built)) == len(built) == 3


def test_a_failed_tool_shows_its_complaint():
    with pytest.raises(BitbeastError, match="no_such_type"):
        c_library({"a.c": "no_such_type x;"}, "a.c", what="nonsense")


ANSWER = {"a.c": "int answer(void) { return 6 * 7; }"}
DAMAGE = {
    "truncated": lambda file: os.truncate(file, file.stat().st_size // 2),
    "emptied": lambda file: file.write_bytes(b""),
    "zeroed": lambda file: file.write_bytes(bytes(file.stat().st_size)),
    "deleted": lambda file: file.unlink(),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("victim", ["library.so", "checksums.json"])
def test_a_damaged_library_is_built_again(capsys, damage, victim):
    library = c_library(ANSWER, "a.c", what="the answer")
    DAMAGE[damage](library.with_name(victim))
    assert c_library(ANSWER, "a.c", what="the answer") == library
    assert capsys.readouterr().err.count("Compiling the answer") == 2
    assert ctypes.CDLL(str(library)).answer() == 42


def test_one_changed_bit_deep_in_an_entry_is_noticed_but_a_new_file_is_not():
    built = []

    def build(folder):
        built.append(folder)
        (folder / "deep").mkdir()
        (folder / "deep/mesh").write_bytes(b"0123456789")

    folder = cached("kind", {}, build, recipe=0)
    (folder / "plugin.pyc").touch()
    cached("kind", {}, build, recipe=0)
    assert len(built) == 1
    (folder / "deep/mesh").write_bytes(b"0123446789")
    assert (cached("kind", {}, build, recipe=0) / "deep/mesh").read_bytes() == b"0123456789"


@pytest.mark.parametrize("how", ["our write fails", "a tool complains", "a tool says nothing"])
def test_a_full_disk_gives_one_message_and_leaves_nothing(tmp_path, monkeypatch, how):
    def build(folder):
        (folder / "half").write_text("ha")
        if how == "our write fails":
            raise OSError(errno.ENOSPC, "No space left on device")
        if how == "a tool complains":
            run("a tool", [sys.executable, "-c", "exit('error: NoSpaceLeft')"], folder)

    with monkeypatch.context() as patch, pytest.raises(BitbeastError, match="disk is full") as full:
        if how == "a tool says nothing":
            patch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=0))
        cached("kind", {}, build, recipe=0)
    assert str(tmp_path) in str(full.value) and "\n" not in str(full.value)
    assert list(tmp_path.rglob("half")) == []
    assert (cached("kind", {"a": "1"}, lambda folder: None, recipe=0) / "a").read_text() == "1"
