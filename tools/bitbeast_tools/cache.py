"""Keeps each build in a folder named by a hash of everything that went into it."""

import errno
import hashlib
import json
import os
import shutil
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

from platformdirs import user_cache_path

from .errors import BitbeastError, InputError
from .process import LOG, waiting

_CHECKSUMS = "checksums.json"
_LEAST_FREE_BYTES = 1 << 16


def cache_root() -> Path:
    root = Path(os.environ.get("BITBEAST_CACHE") or user_cache_path("bitbeast")).absolute()
    try:
        root.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"cannot keep builds in {root}: {error.strerror}; set BITBEAST_CACHE"
        ) from None
    return root


def packaged(package: str, *names: str) -> dict[str, str]:
    """Files that ship inside `package`, as sources for `cached`."""
    return {name: (files(package) / name).read_text(encoding="utf-8") for name in names}


def cached(
    kind: str,
    sources: Mapping[str, str],
    build: Callable[[Path], object],
    *,
    recipe: object,
    doing: str = "",
) -> Path:
    """Return the folder in which `build` has run on `sources` (file name to text).

    `recipe` is whatever else decides the result, such as flags and tool versions. `doing` is
    announced if the build has to run. A build that fails or is killed leaves its log for
    reading, and starts afresh next time. So does one whose files have since been damaged.
    """
    key = hashlib.sha256(repr((sorted(sources.items()), recipe)).encode()).hexdigest()[:20]
    folder = cache_root() / kind / key
    if _whole(folder):
        return folder
    from filelock import FileLock

    with _reporting_a_full_disk(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not _whole(folder):
                _build_afresh(folder, sources, build, doing)
    return folder


def _checksum(file: Path) -> int:
    return zlib.crc32(file.read_bytes())


def _whole(folder: Path) -> bool:
    """Whether the build has finished, and each file that it left is as it was then."""
    try:
        checksums = json.loads((folder / _CHECKSUMS).read_bytes())
        return all(_checksum(folder / name) == value for name, value in checksums.items())
    except (OSError, ValueError, AttributeError):
        return False


def _build_afresh(
    folder: Path, sources: Mapping[str, str], build: Callable[[Path], object], doing: str
) -> None:
    try:
        with waiting(doing):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            for name, text in sources.items():
                (folder / name).write_text(text, encoding="utf-8")
            build(folder)
        # Some tools ignore a failed write, and leave half a file with no complaint.
        _need_room(folder)
        made = (file for file in folder.rglob("*") if file.is_file() and file.name != LOG)
        checksums = {str(file.relative_to(folder)): _checksum(file) for file in made}
        (folder / _CHECKSUMS).write_text(json.dumps(checksums), encoding="utf-8")
    except BitbeastError:
        _need_room(folder)
        raise


def _need_room(folder: Path) -> None:
    if shutil.disk_usage(folder).free < _LEAST_FREE_BYTES:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@contextmanager
def _reporting_a_full_disk(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        shutil.rmtree(folder, ignore_errors=True)
        raise BitbeastError(
            f"the disk is full, so nothing can be built in {folder.parent.parent}. Free some "
            "space, or set BITBEAST_CACHE and XDG_CACHE_HOME to folders on another disk"
        ) from None
