import os
import re
import shlex
import shutil
import subprocess

import pytest
from playwright.sync_api import sync_playwright

import bitbeast
from helpers import COMMAND, ROOT, SMALL, STUDY, cli, cli_json, needs

NAME = "<script><b>"
"""A folder's name cannot hold a slash, so the whole of `</script><b>` goes into other names."""
FLAGS = [
    "--enable-unsafe-swiftshader",
    "--disable-background-networking",
    "--disable-component-update",
]


@pytest.fixture(scope="module")
def browser():
    needs("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)


@pytest.fixture
def visit(browser, tmp_path):
    """With the network blocked. Afterwards nothing may have gone wrong, or been asked for."""
    page, trouble = browser.new_page(viewport={"width": 1200, "height": 800}, offline=True), []
    page.set_default_timeout(120_000)
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.on(
        "request", lambda r: r.url.startswith(("file:", "data:", "blob:")) or trouble.append(r.url)
    )

    def go(source, *options):
        cli_json("report", source, *options, "--out", file := tmp_path / "page.html")
        page.goto(file.as_uri())
        assert file.stat().st_size < 15e6
        return page

    yield go
    page.set_viewport_size({"width": 380, "height": 700})
    page.wait_for_function("() => document.documentElement.scrollWidth <= 380")
    assert page.locator("main b").count() == 0 and trouble == []
    page.close()


def scrub(page):
    """A screenshot would race with WebGL, so this reads the corners that it is given to draw."""
    page.wait_for_selector("body[data-ready]")
    corners = []
    for tick in (0, int(page.get_attribute("#time", "max")), 0):
        page.fill("#time", str(tick))
        corners.append(page.evaluate("() => ['x', 'y', 'z'].map((k) => the('replay').data[0][k])"))
    assert corners[0] == corners[2] != corners[1]


def test_a_creatures_page_replays_and_shows_its_archive(visit, tmp_path):
    settings = {
        "engine": "mujoco",
        "model": "tanh+sine@1",
        "search": "map-elites",
        "seconds": 2,
        "population": 10,
        "jobs": 1,
    }
    bitbeast.evolve("creature", tmp_path / "<" / "script><b>", **SMALL | settings)
    page = visit(tmp_path / "<" / "script><b>")
    scrub(page)
    assert re.search("(tanh|sine), delay [01]", page.text_content("#graph"))
    assert (
        page.inner_text("h1") == "script><b>"
        and page.locator("#archive .heatmaplayer image").count() == 1
    )
    page.click("#play")
    page.wait_for_function("() => document.getElementById('time').value > 0")


def test_a_rovers_page_shows_vetoes_generations_and_its_command(visit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "<").mkdir()
    shutil.copy(ROOT / "host/bitbeast/tasks/rover/arenas/hall.toml", "</script><b>")
    settings = {
        "engine": "analytic",
        "arenas": "</script><b>",
        "population": 30,
        "seconds": 5,
        "jobs": 1,
    }
    result = bitbeast.evolve("wander", NAME, **SMALL | settings)
    page = visit(NAME)
    scrub(page)
    assert page.inner_text("h1") == NAME and page.locator("#who option").count() == 3
    assert "veto" in page.text_content("#graph") and "baseline: straight" in page.text_content(
        "#fitness"
    )
    assert "</script><b>" in (command := page.inner_text("#command"))
    assert cli_json(*shlex.split(command)[1:])["digest"] == result["digest"]
    page.select_option("#who", index=2)
    page.wait_for_function("() => replay === DATA.replays[2] && drawn")


def test_a_studys_page_has_its_tables_and_plots(visit, tmp_path):
    (file := tmp_path / "s.toml").write_text(STUDY.replace("=big", "</script><b>"))
    bitbeast.study(file, tmp_path / NAME, jobs=1)
    page = visit(tmp_path / NAME)
    assert "bits : size" in page.inner_text("main") and "</script><b>" in page.text_content(
        "details"
    )
    widths = page.eval_on_selector_all("img", "images => images.map((image) => image.naturalWidth)")
    assert len(widths) >= 2 and min(widths) > 300


@pytest.mark.parametrize(
    "task",
    ["pole", "double-pole", "gym:CartPole-v1", f"urdf:{ROOT}/examples/robots/crawler.urdf"],
    ids=lambda t: t[:6],
)
def test_a_report_can_be_made_while_a_run_is_going(tmp_path, task):
    pages = []

    def progress(done, wanted, best):
        pages.append(bitbeast.report(tmp_path) if done < 2 else "")

    brief = {"seconds": 0.3} if "urdf" in task else {}
    bitbeast.evolve(task, tmp_path, progress=progress, jobs=1, **SMALL | brief)
    assert "Unfinished" in pages[0] and "Best of generation 1" in pages[1]
    assert ('"hinges":[[' in pages[1]) == ("gym" not in task)


def test_watch_plays_in_a_window_and_says_so_if_it_cannot(tmp_path):
    bitbeast.evolve("pole", tmp_path, engine="analytic", seconds=0.5, **SMALL)
    blind = cli("watch", tmp_path, env={k: v for k, v in os.environ.items() if k != "DISPLAY"})
    assert blind.returncode == 2 and "no display" in blind.stderr
    needs("xvfb-run")
    options = "--episodes 1 --backend fpga --port virtual --json"
    shown = subprocess.check_output(
        ["xvfb-run", "-a", *COMMAND, "watch", tmp_path, *options.split()]
    )
    assert shown == b'{"scores": [0.5]}\n'
