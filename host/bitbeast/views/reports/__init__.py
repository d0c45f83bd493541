"""One HTML file that shows a run or a study. It opens offline, and loads nothing."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from bitbeast.formatting import figure
from bitbeast.runs.specimen import Source, Specimen, is_run
from bitbeast.studies.study import is_study
from bitbeast_tools.errors import InputError


def _page(template: str, **values: Any) -> str:
    pages = Environment(
        loader=PackageLoader(__name__, "pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters["figure"] = figure
    pages.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return pages.get_template(template).render(values)


def report(
    source: Source,
    *,
    generation: int | None = None,
    cell: Sequence[int] | None = None,
    measure: str = "score",
    log: bool = False,
) -> str:
    """The text of a page on a run, a champion, a study or a sweep.

    Args:
        generation, cell: Show only the best of that generation, or what is in that cell of a run's
            archive.
        measure, log: What to analyse of a study, and whether to take its logarithm.

    Example:
        Path("pole.html").write_text(bitbeast.report("runs/pole"), encoding="utf-8")
    """
    picked = generation is not None or cell is not None
    if picked and (isinstance(source, Specimen) or not is_run(Path(source)) or is_study(source)):
        raise InputError("only a run has generations and cells; leave out --generation and --cell")
    if not isinstance(source, Specimen) and is_study(source):
        from bitbeast.views.reports.study_page import contents

        return _page("study.html", **contents(Path(source), measure, log))
    if measure != "score" or log:
        raise InputError("only a study has measures to analyse; leave out --measure and --log")
    from bitbeast.views.reports import run_page

    return _page("run.html", **run_page.contents(source, generation, cell))
