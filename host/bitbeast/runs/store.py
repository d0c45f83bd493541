"""The folder of a run or a study: one SQLite file of checksummed JSON records."""

import json
import sqlite3
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, Self

from bitbeast_tools.errors import BitbeastError, InputError

FILE, VERSION = "run.sqlite", 2
_RESUME = {"run": "resume", "study": "study resume"}
_APPLICATION = int.from_bytes(b"bbst")
_LOCK, _DRAFT = "writer.lock", "draft.sqlite"
_OUT_OF_REACH = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_IOERR,
)
_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION};
CREATE TABLE records (
    kind TEXT, number INTEGER, body TEXT NOT NULL, checksum INTEGER NOT NULL,
    PRIMARY KEY (kind, number)
);
"""

Records = Mapping[tuple[str, int], Any]


class Damaged(InputError):
    def __init__(self, folder: Path, how: object, what: str = "run") -> None:
        super().__init__(
            f"the {what} in {folder} is damaged ({how}); restore {what}.sqlite from a copy"
        )


def compact(data: Any) -> str:
    return json.dumps(data, separators=(",", ":"), allow_nan=False)


def _checksum(kind: str, number: int, body: str) -> int:
    return zlib.crc32(f"{kind} {number} {body}".encode())


def _insert(database: sqlite3.Connection, records: Records) -> None:
    bodies = {key: compact(data) for key, data in records.items()}
    rows = [(*key, body, _checksum(*key, body)) for key, body in bodies.items()]
    with database:
        database.executemany("INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?)", rows)
        database.execute(f"PRAGMA user_version = {VERSION}")


def check_vacant(folder: Path, what: str = "run") -> None:
    """Refuse a folder that holds anything but what an interrupted `create` leaves."""
    if (folder / f"{what}.sqlite").exists():
        raise InputError(
            f"{folder} already holds a {what}; go on with `bitbeast {_RESUME[what]} {folder}`, "
            "or give another --out"
        )
    leftovers = (_LOCK, _DRAFT, f"{_DRAFT}-journal")
    if folder.exists() and (
        not folder.is_dir() or any(entry.name not in leftovers for entry in folder.iterdir())
    ):
        raise InputError(f"{folder} exists and is not an empty folder; give another --out")


@contextmanager
def _sole_writer(folder: Path, what: str) -> Iterator[None]:
    from filelock import FileLock, Timeout

    try:
        lock = FileLock(folder / _LOCK).acquire(timeout=0)
    except Timeout:
        raise InputError(f"another process is writing the {what} in {folder}") from None
    except OSError as error:
        raise InputError(f"cannot write in {folder}: {error.strerror}") from None
    with lock:
        yield


@contextmanager
def _writing(folder: Path, what: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        hint = "; is the disk full?" * (error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_IOERR)
        raise BitbeastError(f"cannot write the {what} in {folder}: {error}{hint}") from None


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from None


def create(folder: Path, records: Records, what: str = "run") -> None:
    """The file appears whole or not at all."""
    make_folder(folder)
    with _sole_writer(folder, what):
        check_vacant(folder, what)
        for leftover in folder.glob(f"{_DRAFT}*"):
            leftover.unlink()
        with _writing(folder, what), closing(sqlite3.connect(folder / _DRAFT)) as database:
            database.executescript(_SCHEMA)
            _insert(database, records)
        (folder / _DRAFT).rename(folder / f"{what}.sqlite")


class Store:
    """It keeps SQLite's rollback journal, which is safe on network file systems, unlike WAL."""

    def __init__(self, folder: Path, *, what: str = "run", write: bool = False) -> None:
        self._what, name = what, f"{what}.sqlite"
        self.folder = folder = folder.parent if folder.name == name else folder
        if not (folder / name).is_file():
            hint = "; a study has commands of its own, under `bitbeast study`"
            other = (folder / "study.sqlite").exists()
            raise InputError(f"{folder} is not a {what}: it has no {name}{hint * other}")
        with ExitStack() as resources, self._reading():
            if write:
                resources.enter_context(_sole_writer(folder, what))
            address = f"{(folder / name).resolve().as_uri()}?mode=rw"
            self._database = sqlite3.connect(address, uri=True, timeout=60)
            resources.callback(self._database.close)
            self._database.execute("PRAGMA cache_size = -256")  # KiB
            self._check()
            self._resources = resources.pop_all()

    def _damaged(self, how: object) -> Damaged:
        return Damaged(self.folder, how, self._what)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, ValueError) as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in _OUT_OF_REACH:
                raise InputError(
                    f"cannot open the {self._what} in {self.folder}: {error}"
                ) from None
            raise self._damaged(error) from None

    def _one(self, query: str) -> Any:
        return self._database.execute(query).fetchone()[0]

    def _check(self) -> None:
        if self._one("PRAGMA application_id") != _APPLICATION:
            raise self._damaged("it is not a bitbeast file")
        if not 1 <= (version := self._one("PRAGMA user_version")) <= VERSION:
            raise InputError(
                f"the {self._what} in {self.folder} has format version {version}, and this "
                f"bitbeast reads up to version {VERSION}; upgrade bitbeast"
            )
        if self._one("SELECT count(*) FROM sqlite_master WHERE type IN ('view', 'trigger')"):
            raise self._damaged("it holds views or triggers")
        if self._one("PRAGMA integrity_check(1)") != "ok":
            raise self._damaged("SQLite's integrity check fails")

    def _checked(self, where: str, *values: object) -> Records:
        records = {}
        with self._reading():
            query = f"SELECT kind, number, body, checksum FROM records {where}"
            for kind, number, body, checksum in self._database.execute(query, values).fetchall():
                if checksum != _checksum(kind, number, body):
                    raise self._damaged(f"the record {kind} {number} fails its checksum")
                records[kind, number] = json.loads(body)
        return records

    def each(self, kind: str) -> Iterator[tuple[tuple[str, int], Any]]:
        """The records of one kind, a few at a time, so that a reader never holds up the writer."""
        last = -1
        while few := self._checked(
            "WHERE kind = ? AND number > ? ORDER BY number LIMIT 50", kind, last
        ):
            yield from few.items()
            last = max(few)[1]

    def read(self) -> Records:
        """Every record, as of one moment."""
        return self._checked("ORDER BY kind, number")

    def write(self, records: Records) -> None:
        """All of them, or none."""
        with _writing(self.folder, self._what):
            _insert(self._database, records)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()
