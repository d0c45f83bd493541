"""Reads the files that users write, and reports a fault in one as one message."""

import io
import json
import re
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Self, TextIO, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from bitbeast_tools.errors import InputError, unknown

MAX_FILE_BYTES = 64 << 20

T = TypeVar("T")
Caseless = Annotated[T, BeforeValidator(lambda v: v.strip().lower() if isinstance(v, str) else v)]
Listed = Annotated[list[T], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]
"""One name needs no brackets."""


def _width(value: Any) -> Any:
    text = str(value).strip().lower()
    if text == "float":
        return text
    if text not in list("12345678"):
        raise ValueError(f"must be 1 to 8, or float, not {value!r}")
    return int(text)


Bits = Annotated[int | str, BeforeValidator(_width)]


@contextmanager
def _opened(path: Path) -> Iterator[io.BufferedReader]:
    try:
        if path.is_char_device() or path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def read_bytes(path: Path) -> bytes:
    with _opened(path) as file:
        return file.read()


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    try:
        with _opened(path) as file, io.TextIOWrapper(file, encoding="utf-8-sig") as text:
            yield text
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from error


def read_text(path: Path) -> str:
    with open_text(path) as file:
        return file.read()


def parse_toml(text: str, name: object) -> dict[str, Any]:
    try:
        return lower_keys(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{name} is not valid TOML: {error}") from None
    except RecursionError:
        raise InputError(f"{name} is nested too deeply") from None


def read_json(path: Path, parse: Callable[[Any], T]) -> T:
    text = read_text(path)
    try:
        return parse(json.loads(text, object_pairs_hook=_unique))
    except RecursionError:
        raise InputError(f"{path} is nested too deeply") from None
    except (ValueError, InputError) as error:
        raise InputError(f"{path}: {error}") from None


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise InputError(f"the key {key!r} is given twice")
    return dict(pairs)


def check_version(data: Any, what: str, known: int) -> None:
    """Before anything else, since another version may have other keys."""
    version = lower_keys(data).get("version", known) if isinstance(data, dict) else known
    if version not in range(1, known + 1):
        versions = "version 1" if known == 1 else f"versions 1 to {known}"
        raise InputError(f"this bitbeast reads {what} {versions}, not {version!r:.20}")


def _plain(key: str) -> str:
    return key.strip().lower().replace("-", "_")


def lower_keys(table: Mapping[str, Any]) -> dict[str, Any]:
    """`table` with its keys in lower case, and `_` for `-`."""
    lowered: dict[str, Any] = {}
    for key, value in table.items():
        if (plain := _plain(key)) in lowered:
            raise InputError(f"the key {plain!r} is given twice")
        lowered[plain] = value
    return lowered


class Document(BaseModel):
    """A table of settings. Keys may be in any case, and an unknown one is an error."""

    # A command uses few of the documents that it imports, so each is built on first use.
    model_config = ConfigDict(frozen=True, strict=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        data = lower_keys(data)
        keys = [field.alias or name for name, field in cls.model_fields.items()]
        for key in data:
            if key not in keys:
                raise ValueError(unknown("key", key, keys))
        return data

    @classmethod
    def parse(cls, data: Any) -> Self:
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise InputError(_problem(error, data)) from None

    @classmethod
    def from_version_1(cls, stored: dict[str, Any]) -> dict[str, Any]:
        """Settings that mean today what `stored` meant in version 1 of the stored formats."""
        return stored


def _place(item: ErrorDetails, data: Any) -> list[str | int]:
    """The keys and indices that lead to a fault, without the names of a union's members."""
    place = []
    for part in item["loc"]:
        keys = {_plain(str(key)): key for key in data} if isinstance(data, dict) else {}
        if (key := keys.get(_plain(str(part)))) is not None:
            data = data[key]
        elif isinstance(data, list) and isinstance(part, int):
            data = data[part]
        elif not (item["type"] == "missing" and part == item["loc"][-1]):
            continue
        place.append(part)
    return place


def _problem(error: ValidationError, data: Any) -> str:
    """A value that may take several forms fails as each. The form that got furthest is meant."""
    items = [(_place(item, data), item) for item in error.errors()]
    first = items[0][0]
    path, item = max((x for x in items if x[0][: len(first)] == first), key=lambda x: len(x[0]))
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)[1:]
    if item["type"] == "missing":
        return f"the key {place!r} is missing"
    if item["type"] == "value_error":
        return f"{place}{': ' * bool(place)}{item['ctx']['error']}"
    forms = (
        "a table"
        if each["type"] in ("model_type", "dict_type")
        else re.sub(r"^\w+ should (be )?| after validation.*", "", each["msg"])
        for its, each in items
        if its == path
    )
    wanted = ", or ".join(dict.fromkeys(forms))
    verb = "should" if wanted.startswith("have") else "should be"
    return f"{place or 'the file'} {verb} {wanted}, not {item['input']!r:.60}"
