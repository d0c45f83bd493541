"""How few bits a task needs: a study whose one factor is the width."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bitbeast.backends import Setup
from bitbeast.catalog import read_settings
from bitbeast.runs.evolution import Progress, unwatched
from bitbeast.studies.driver import carry_out
from bitbeast.studies.equivalence import parse_margin
from bitbeast.studies.plan import Plan, levels_of
from bitbeast_model.documents import lower_keys
from bitbeast_tools.errors import InputError


def sweep(
    source: str | Path,
    out: str | Path,
    *,
    widths: Sequence[int] = range(1, 9),
    seeds: int = 10,
    margin: str | float = "10%",
    synthesise: bool = True,
    progress: Progress = unwatched,
    **keys: Any,
) -> dict[str, Any]:
    """Evolve a task at each width and in floating point. Call it again to resume, or add seeds.

    Returns a study's summary, with the `narrowest_bits` that come within `margin` of floating
    point. Unless `synthesise` is false, it measures each champion's LUTs.

    Example:
        bitbeast.sweep("pole", "bits", widths=[2], seeds=2, synthesise=False, generations=2)
    """
    parse_margin(margin := str(margin))
    if "bits" in (settings := lower_keys(keys)):
        raise InputError("a sweep varies bits; choose among them with --widths")
    if seeds < 2 or not widths or not set(widths) <= set(range(1, 9)):
        raise InputError("a sweep needs 2 or more seeds, and widths from 1 to 8")
    base, setup = Setup.split(read_settings(source) | settings)
    base.pop("bits", None)
    levels = levels_of("bits", [*sorted(set(widths)), "float"])
    others = {key: base.pop(key) for key in ("weight_bits", "state_bits") if key in base}
    levels = {name: own if name == "float" else own | others for name, own in levels.items()}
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
