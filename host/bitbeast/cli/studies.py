"""sweep and study."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

import bitbeast
from bitbeast.cli import options as o
from bitbeast.cli.output import report, results, say, tabulated, watching, write
from bitbeast.formatting import figure

app, group = typer.Typer(), typer.Typer(no_args_is_help=True)
app.add_typer(
    group,
    name="study",
    help="Run many experiments that differ in chosen settings, and analyse them.\n\n"
    "Example: bitbeast study run examples/studies/first.toml --out studies/first",
)
Folder = Annotated[
    Path, typer.Argument(metavar="STUDY", help="A folder made by study run or sweep.")
]
Out = Annotated[Path, o.text("A folder for the study. One that is there is resumed.", "STUDY")]
Replicates = Annotated[int | None, o.number("Runs of each combination, in all.")]


def _span(ends: list[float] | None, shown: Callable[[float], object] = figure) -> str:
    return " to ".join(str(shown(end)) for end in ends or ())


def _show(result: dict[str, Any], status: bool = True) -> None:
    """Print a study's summary. Then, with `status`, exit with 1 if a run failed."""

    def describe(_: object) -> dict[str, Any]:
        lines = {
            "study": result["study"],
            "runs": f"{result['finished']:,} of {result['runs']:,} finished, "
            f"{len(result['failed']):,} failed",
            "work": "{evaluations:,} evaluations, {ticks:,} ticks, {seconds:,.0f} s".format(
                **result
            ),
            "digest": result["digest"],
        }
        for failed in result["failed"]:
            where = ", ".join(
                f"{k} = {v}" for k, v in failed.items() if k not in ("run", "failure")
            )
            lines[f"run {failed['run']}"] = (
                f"({where}) {failed['failure'].strip().splitlines()[-1]}"
            )
        return lines

    report(result, describe)
    if "widths" in result and not results.as_json:
        rows = [
            [
                r["bits"],
                r["score"],
                _span(r["interval"]),
                r["luts"] and round(r["luts"]),
                _span(r["luts_interval"], round),
                r["verdict"],
            ]
            for r in result["widths"]
        ]
        table = tabulated(["bits", "score", "95%", "LUTs", "95%", "beside float"], rows)
        say(f"\n{table}\n\n{result['conclusion']}")
    if result["failed"] and status:
        raise typer.Exit(1)


@o.command(app)
def sweep(
    source: o.Task,
    out: Out,
    experiment: o.Experiment,
    workers: o.Workers,
    widths: Annotated[
        str, o.text("To set beside floating point; 1 to 8 by default.", "LIST")
    ] = "1,2,3,4,5,6,7,8",
    seeds: Annotated[int, o.number("Runs at each width; 10 by default.")] = 10,
    margin: Annotated[str, o.text("A loss that does not matter; 10% by default.", "X|X%")] = "10%",
    luts: Annotated[
        bool, typer.Option("--luts/--no-luts", help="Synthesise the champions.")
    ] = True,
) -> None:
    """Find how few bits a task needs, and what each width costs in LUTs.

    Example: bitbeast sweep pole --engine analytic --out studies/pole-bits
    """
    settings = experiment.keys(bitbeast.sweep) | workers.given()
    if not all(part.strip().isdecimal() for part in widths.split(",")):
        raise bitbeast.InputError(f"--widths takes whole numbers, such as 2,4,8, not {widths!r}")
    chosen: dict[str, Any] = {
        "widths": list(map(int, widths.split(","))),
        "seeds": seeds,
        "margin": margin,
    }
    with watching(out, study=True) as progress:
        result = bitbeast.sweep(
            source, out, **chosen, synthesise=luts, progress=progress, **settings
        )
    _show(result)


@o.command(group)
def run(
    file: Annotated[Path, typer.Argument(metavar="FILE.toml")],
    out: Out,
    workers: o.Workers,
    replicates: Replicates = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only check it, and estimate its time.")
    ] = False,
    assignments: o.Assignments = None,
) -> None:
    """Run a study, or go on with it.

    Example: bitbeast study run examples/studies/first.toml --out studies/first
    """
    settings = (
        o.assigned(assignments, bitbeast.study) | o.given(replicates=replicates) | workers.given()
    )
    with watching(out, study=True) as progress:
        result = bitbeast.study(file, out, progress=progress, dry_run=dry_run, **settings)
    if dry_run:
        report(result, lambda _: {"runs": result["runs"]})
    else:
        _show(result)


@o.command(group)
def resume(folder: Folder, workers: o.Workers, replicates: Replicates = None) -> None:
    """Finish a study or a sweep, try its failed runs again, or extend it.

    Example: bitbeast study resume studies/first --replicates 10
    """
    setup = workers.given()
    with watching(folder, study=True, resuming=True) as progress:
        result = bitbeast.resume_study(folder, replicates=replicates, progress=progress, **setup)
    _show(result)


@o.command(group)
def show(folder: Folder) -> None:
    """Show how far a study has come, and which runs failed.

    Example: bitbeast study show studies/first
    """
    _show(bitbeast.Study.open(folder).summary(), status=False)


@o.command(group)
def analyse(folder: Folder, measure: o.Measure = "score", log: o.Log = False) -> None:
    """Test which factors and interactions matter.

    Example: bitbeast study analyse studies/first --measure training --log
    """
    analysis = bitbeast.analyse(folder, measure, log=log)
    if results.as_json:
        report(analysis.summary(), dict)
        return
    say(
        f"{analysis.measure}: {len(analysis.values):,} runs, "
        f"{analysis.error_df:,} degrees of freedom for error\n"
    )
    say(tabulated(analysis.HEADINGS, analysis.effects))


@o.command(group)
def export(
    folder: Folder,
    out: Annotated[Path, o.text("A new .csv file, or with --run a .json file.", "FILE")],
    number: Annotated[
        int | None, typer.Option("--run", metavar="N", help="Write that run's champion.")
    ] = None,
) -> None:
    """Write a study's results as CSV, or one run's champion.

    Example: bitbeast study export studies/first --out first.csv
    """
    study = bitbeast.Study.open(folder)
    write(
        out, lambda: study.table().to_csv() if number is None else study.champion(number).to_text()
    )
