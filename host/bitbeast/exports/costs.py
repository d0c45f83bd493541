"""Remembers what synthesis has measured of each controller on this machine, for its report."""

import hashlib
import json
from pathlib import Path
from typing import Any

from bitbeast.files import write_files
from bitbeast_model.controller import Controller
from bitbeast_tools.cache import cache_root


def _note(controller: Controller) -> Path:
    digest = hashlib.sha256(controller.to_text().encode()).hexdigest()
    return cache_root() / f"cost-{digest[:20]}.json"


def remember_cost(controller: Controller, cost: dict[str, Any]) -> None:
    write_files({_note(controller): json.dumps(cost).encode()})


def known_cost(controller: Controller) -> dict[str, Any] | None:
    try:
        return json.loads(_note(controller).read_bytes())
    except (OSError, ValueError):
        return None
