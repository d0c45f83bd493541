"""Writes the files that commands make, and never over one that is there."""

from pathlib import Path

from bitbeast_tools.errors import InputError


def check_new(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path} exists; remove it, or give another --out")


def write_new(path: Path, data: bytes) -> None:
    check_new(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(data)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
