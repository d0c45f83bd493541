"""Writes the files that commands make: all of them whole or none, and never over one."""

import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from bitbeast_tools.errors import InputError

Contents = bytes | Iterable[bytes]
"""Whole, or a piece at a time."""


def check_new(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path} exists; remove it, or give another --out")


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.rmdir() if path.is_dir() else path.unlink()


def write_files(files: Mapping[Path, Contents]) -> None:
    """Each is written under another name first, so that not even a kill leaves half of one."""
    drafts = {path: path.with_name(f".{os.getpid()}-{n}.draft") for n, path in enumerate(files)}
    with ExitStack() as undo:
        try:
            for path, draft in drafts.items():
                for folder in reversed(path.parents):
                    if not folder.exists():
                        folder.mkdir()
                        undo.callback(_remove, folder)
                undo.callback(_remove, draft)
                with draft.open("wb") as file:
                    file.writelines([data] if isinstance(data := files[path], bytes) else data)
            for path, draft in drafts.items():
                undo.callback(_remove, draft.replace(path))
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None
        undo.pop_all()


def write_new(files: Mapping[Path, Contents]) -> None:
    for path in files:
        check_new(path)
    write_files(files)
