"""One HTML file that shows a run or a study. It opens offline, and loads nothing."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..figures import figure
from ..specimen import Source, Specimen
from ..studies.study import is_study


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


def report(source: Source, *, measure: str = "score", log: bool = False) -> str:
    """The page of a run, a champion, a study or a sweep. `measure` and `log` are a study's."""
    if not isinstance(source, Specimen) and is_study(source):
        from .of_study import contents

        return _page("study.html", **contents(Path(source), measure, log))
    from . import of_run

    return _page("run.html", **of_run.contents(source))
