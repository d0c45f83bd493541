"""Every figure of docs/replication.md, from the tables in docs/results. Pictures go to build/."""

import re
from itertools import product
from pathlib import Path

from bitbeast.studies.analysis import Analysis, anova
from bitbeast.studies.equivalence import compare_widths, difference
from bitbeast.studies.table import Table
from bitbeast.views.plots import new_figure, picture
from bitbeast.views.study_plots import draw_means

RESULTS, PICTURES = Path(__file__).parent.parent / "docs/results", Path("build")
TITLES = {"training": "The thesis's measure", "score": "Unseen episodes"}


def contrast(table: Table, measure: str, factor: str, first: str, second: str) -> str:
    ours, theirs = (table.values(measure, **{factor: level}) for level in (first, second))
    low, high = difference(ours, theirs, 0.025)
    means = f"{first} {ours.mean():.2f}, {second} {theirs.mean():.2f}"
    return f"{factor}: {means}; 95% for the difference: {low:.2f} to {high:.2f}"


def fewest_bits(table: Table, measure: str, model: str) -> str:
    """By the thesis's rule, the narrowest from which none is significantly below floating point."""
    own = table.where(lambda row: row["model"] == model)
    widths = [b for b in own.factors["bits"] if b != "float"]
    real = own.values(measure, bits="float")
    if not len(real):
        return f"{model}: no floating point"
    below = [int(b) for b in widths if difference(own.values(measure, bits=b), real, 0.025)[1] < 0]
    tested = compare_widths(own, widths, "10%", measure)
    rows = ", ".join(f"{r['bits']} {r['score']:.2f} {r['verdict'] or ''}" for r in tested["widths"])
    return (
        f"{model}: significantly worse at {below}; as good from {tested['narrowest_bits']} ({rows})"
    )


def describe(table: Table, analysis: Analysis, measure: str) -> None:
    logged = {effect.effect: effect.p for effect in anova(table, measure, log=True).effects}
    for e in analysis.effects:
        if e.rank_p is not None or "model" in e.effect or min(e.p, logged[e.effect]) < 0.05:
            chances = f"p {e.p:.2g}, Holm {e.adjusted_p:.2g}, of the log {logged[e.effect]:.2g}"
            print(f"  {e.effect}: {chances}, omega2 {e.omega_squared:.3f}, rank {e.rank_p}")
    for factor in (
        name for name in ("model", "bits", "neurons", "wiring") if name in table.factors
    ):
        ranked = sorted(analysis.means(factor), key=lambda each: -each.mean)
        print("  " + ", ".join(f"{m.levels[0]} {m.mean:.2f} ±{m.half_lsd:.2f}" for m in ranked))
    print("  " + contrast(table, measure, "timing", "sync", "async"))
    print("  " + contrast(table, measure, "size", *sorted(table.factors["size"], key=int)[::-1]))
    if "sensors" not in table.factors:
        lqr, idle = table.values("baseline_lqr"), table.values("baseline_none")
        print(f"  LQR: {lqr.mean():.2f}; no controller: {idle.mean():.2f}")
        for model in ("sigmoid", "srm"):
            ends = difference(table.values(measure, model=model), lqr, 0.025)
            print(f"  {model} less the LQR: {ends[0]:.2f} to {ends[1]:.2f}")
    else:  # wave generators read nothing either way
        sensing = table.where(lambda row: row["model"] != "sine")
        print("  " + contrast(sensing, measure, "sensors", "true", "false"))
    for model in table.factors["model"]:
        print("  " + fewest_bits(table, measure, model))


for name in ("pole", "creatures"):
    table, figure = Table.read(RESULTS / f"{name}.csv"), new_figure(10, 6.4)
    table.factors["bits"].sort()
    for column, (measure, title) in zip(figure.subplots(2, 2).T, TITLES.items(), strict=True):
        print(f"{name}, {len(table.rows)} runs: {measure}")
        describe(table, analysis := anova(table, measure), measure)
        draw_means(column[0], analysis, "model")
        draw_means(column[1], analysis, "bits", "model")
        column[0].set_title(title)
    figure.axes[2].get_legend().remove()
    PICTURES.mkdir(exist_ok=True)
    (PICTURES / f"replication-{name}.png").write_bytes(picture(figure))

mixed, delays, types, rough = (
    Table.read(RESULTS / f"{name}.csv") for name in ("mixed", "delays", "creature-types", "rough")
)
variants = {
    "mixed": mixed,
    "creatures' types": types,
    "delays": delays.where(lambda row: row["angle_only"] == "false"),
    "delays, with the angle only": delays.where(lambda row: row["angle_only"] == "true"),
}
for (name, table), measure in product(variants.items(), TITLES):
    print(f"{name}, {len(table.rows)} runs: {measure}")
    for model in table.factors["model"]:
        if (plain := re.split("[+@]", model)[0]) != model:
            print("  " + contrast(table, measure, "model", model, plain))
for measure in TITLES:
    print(f"{measure}, creatures: {contrast(types, measure, 'model', 'sigmoid+sine+if', 'sine')}")
    print(f"{measure}, on rough ground: {contrast(rough, measure, 'sensors', 'true', 'false')}")
