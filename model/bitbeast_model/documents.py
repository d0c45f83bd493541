"""Reads the files that users write, and reports a fault in one as one message."""

import io
import json
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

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


def read_bytes(path: Path) -> bytes:
    try:
        if path.is_char_device() or path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def read_text(path: Path) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(read_bytes(path)), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from error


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
    if isinstance(data, dict) and (version := lower_keys(data).get("version", known)) != known:
        raise InputError(f"this bitbeast reads {what} version {known}, not {version!r:.20}")


def lower_keys(table: Mapping[str, Any]) -> dict[str, Any]:
    """`table` with its keys in lower case, and `_` for `-`."""
    lowered: dict[str, Any] = {}
    for key, value in table.items():
        if (plain := key.strip().lower().replace("-", "_")) in lowered:
            raise InputError(f"the key {plain!r} is given twice")
        lowered[plain] = value
    return lowered


class Document(BaseModel):
    """A table of settings. Keys may be in any case, and an unknown one is an error."""

    model_config = ConfigDict(frozen=True, strict=True, allow_inf_nan=False)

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
            raise InputError(next(_problems(error))) from None


def _problems(error: ValidationError) -> Iterator[str]:
    for item in error.errors():
        parts = (f"[{part}]" if isinstance(part, int) else f".{part}" for part in item["loc"])
        place = "".join(parts).removeprefix(".")
        if item["type"] == "missing":
            yield f"the key {place!r} is missing"
        elif item["type"] == "value_error":
            yield f"{place}{': ' * bool(place)}{item['ctx']['error']}"
        else:
            wanted = "should be a table" if item["type"] == "model_type" else item["msg"]
            wanted = wanted.removeprefix("Input ")
            yield f"{place or 'the file'} {wanted}, not {item['input']!r:.60}"
