"""How few bits a task needs: a study whose one factor is the width."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bitbeast_model.documents import lower_keys
from bitbeast_tools.errors import InputError

from ..backends import Setup
from ..evolution import Progress, unwatched
from ..experiment import read_settings
from .driver import carry_out
from .equivalence import parse_margin
from .plan import Plan, levels_of


def sweep(
    source: str | Path,
    out: str | Path,
    *,
    widths: Sequence[int] = range(1, 9),
    seeds: int = 10,
    margin: str | float = "10%",
    synthesise: bool = True,
    progress: Progress = unwatched,
    **settings: Any,
) -> dict[str, Any]:
    """Evolve a task at each width and in floating point. Call it again to resume, or add seeds."""
    parse_margin(margin := str(margin))
    if "bits" in (settings := lower_keys(settings)):
        raise InputError("a sweep varies bits; choose among them with --widths")
    if seeds < 2 or not widths or not set(widths) <= set(range(1, 9)):
        raise InputError("a sweep needs 2 or more seeds, and widths from 1 to 8")
    base = read_settings(source) | settings
    setup = {key: base.pop(key) for key in Setup.model_fields if key in base}
    base.pop("bits", None)
    levels = levels_of("bits", [*sorted(set(widths)), "float"])
    others = {key: base.pop(key) for key in ("weight_bits", "state_bits") if key in base}
    levels = {name: keys if name == "float" else keys | others for name, keys in levels.items()}
    plan = Plan.parse(
        {
            "base": base,
            "factors": {"bits": levels},
            "replicates": seeds,
            "synthesise": synthesise,
            "margin": margin,
        }
    )
    return carry_out(plan, Path(out), progress, False, setup)
