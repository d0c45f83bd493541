"""Reports, as a reader meets them in Chromium.

The machine may be busy, so these wait for conditions and never for time. They read a canvas's own
pixels, which are there as soon as it has been drawn, and take no screenshots.
"""

import re
import shlex
import shutil
from contextlib import chdir
from itertools import product
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright
from typer.testing import CliRunner

import bitbeast
from bitbeast.cli import application
from bitbeast.studies.analysis import anova
from bitbeast.studies.table import Table
from bitbeast.views.reports.conclusion import conclusion
from bitbeast.views.reports.verdict import Scale, compared
from helpers import ROOT, SMALL, STUDY, needs

NAME = "<script><b>"
"""A folder's name cannot hold a slash, so the whole of `</script><b>` goes into other names."""
FLAGS = [
    "--enable-unsafe-swiftshader",
    "--disable-background-networking",
    "--disable-component-update",
]
BRIEF = SMALL | {"jobs": 1}
PHONE = 390
TRAIL, SHADOW = "#1c6fd1", "#b7bcb5"
PIXELS = """(canvas) => {
  const pen = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
  pen.drawImage(canvas, 0, 0);
  return pen.getImageData(0, 0, canvas.width, canvas.height).data;
}"""
CUT_OFF = """() => [...document.querySelectorAll("main *")].filter((each) => {
  if (each.closest(".js-plotly-plot svg *") && each.tagName !== "text") return false;
  const { left, right, width } = each.getBoundingClientRect();
  const box = each.closest("svg")?.getBoundingClientRect() ?? { left: 0, right: innerWidth };
  return width && (left < box.left - 1 || right > Math.min(box.right, innerWidth) + 1);
}).map((each) => each.outerHTML.slice(0, 80))"""


def run(line):
    """In this process, which is much quicker."""
    program, *words = shlex.split(line)
    done = CliRunner().invoke(application(), words, catch_exceptions=False)
    assert program == "bitbeast" and done.exit_code == 0, done.output


def written(source, file):
    file.write_text(bitbeast.report(source), encoding="utf-8")
    return file


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("reports")):
        yield folder


@pytest.fixture(scope="module")
def zoo(home):
    keys = {"model": "tanh+sine@1", "search": "map-elites", "seconds": 2, "population": 10}
    bitbeast.evolve("creature", "my zoo", **BRIEF | keys)
    return written("my zoo", home / "zoo.html")


@pytest.fixture(scope="module")
def rover(home):
    (home / "<").mkdir()
    shutil.copy(ROOT / "host/bitbeast/tasks/rover/arenas/hall.toml", "</script><b>")
    keys = {"engine": "analytic", "arenas": "</script><b>", "population": 30, "seconds": 5}
    bitbeast.evolve("wander", NAME, **BRIEF | keys)
    return written(NAME, home / "rover.html")


@pytest.fixture(scope="module")
def study(home):
    (file := home / "s.toml").write_text(STUDY.replace("=big", "</script><b>"))
    bitbeast.study(file, "study", jobs=1)
    return written("study", home / "study.html")


@pytest.fixture(scope="module")
def tab():
    """Tests share it, since a new one costs more than a page does. The network is blocked."""
    needs("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page = browser.new_page(offline=True, has_touch=True, reduced_motion="reduce")
        page.set_default_timeout(180_000)
        yield page


@pytest.fixture
def visit(tab):
    """Afterwards nothing may have gone wrong, or been asked for."""
    trouble = []
    listeners = {
        "console": lambda said: said.type == "error" and trouble.append(said.text),
        "pageerror": lambda error: trouble.append(error),
        "request": lambda r: r.url.startswith(("file:", "data:")) or trouble.append(r.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def go(file, width=1200):
        tab.goto("about:blank")
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto(file.as_uri())
        assert file.stat().st_size < 15e6 and tab.locator("main b").count() == 0
        return ready(tab) if tab.locator("#who").count() else tab

    yield go
    tab.goto("about:blank")
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert trouble == []


def ready(page):
    page.wait_for_selector("body[data-ready]")
    return page


def scrub(page, share):
    page.fill("#time", str(round(share * int(page.get_attribute("#time", "max")))))


def count(page, colour, canvas="#replay", shaded=False):
    """Pixels of that colour, or if `shaded`, of that colour in any light."""
    script = f"""(canvas, [wanted, shaded]) => {{
      const data = ({PIXELS})(canvas), sum = ([r, g, b]) => r + g + b || 1;
      let found = 0;
      for (let at = 0; at < data.length; at += 4) {{
        const own = data.subarray(at, at + 3), light = shaded ? sum(own) / sum(wanted) : 1;
        found += light > 0.4 && wanted.every((value, n) => Math.abs(own[n] - value * light) < 5);
      }}
      return found;
    }}"""
    return page.eval_on_selector(canvas, script, [list(bytes.fromhex(colour[1:])), shaded])


def remember(page, canvas="#replay"):
    page.eval_on_selector(canvas, f"(canvas) => {{ window.kept = ({PIXELS})(canvas); }}")


def differing(canvas="#replay"):
    """An expression for the share of its bytes that are clearly not as remembered."""
    now = f"({PIXELS})(document.querySelector('{canvas}'))"
    return f"{now}.filter((value, at) => Math.abs(value - kept[at]) > 8).length / kept.length"


def angles(page):
    return page.evaluate("() => [stages.replay.camera.yaw, stages.replay.camera.pitch]")


def middle(page, selector):
    page.locator(selector).first.evaluate("(each) => each.scrollIntoView({ block: 'center' })")
    box = page.locator(selector).first.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def swipe(page, x, y, right, down):
    touch = page.context.new_cdp_session(page)
    for step in range(7):
        points = [{"x": x + right * step / 6, "y": y + down * step / 6}]
        kind = "touchMove" if step else "touchStart"
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_a_creature_keeps_moving_while_dragged_and_the_view_stays(visit, zoo):
    page = visit(zoo)
    first, (x, y) = angles(page), middle(page, "#replay")
    remember(page)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 100, y + 30)
    page.wait_for_function("() => view.yaw !== null")
    assert page.evaluate(differing()) > 0.01
    remember(page)
    page.evaluate("() => play(true)")  # a click would end the drag
    page.wait_for_function(f"() => tick > 0 && {differing()} > 0.0005")
    page.evaluate("() => play(false)")
    page.mouse.move(x + 500, y + 30)
    page.mouse.up()  # outside the scene
    put = pytest.approx([first[0] - 200, first[1] + 12], abs=1)
    assert angles(page) == put
    page.mouse.move(x, y)
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    page.keyboard.up("Control")
    page.wait_for_function("() => view.zoom > 1")
    zoom, top = page.evaluate("() => [view.zoom, scrollY]")
    page.mouse.wheel(0, 60)
    page.wait_for_function("(top) => scrollY > top", arg=top)
    scrub(page, 0.5)
    page.select_option("#who", index=1)
    assert angles(ready(page)) == put and page.evaluate("() => view.zoom") == zoom
    page.click("#reset")
    assert angles(page) == first


def test_the_top_says_what_the_score_means_and_what_it_beats(visit, rover):
    page, result = visit(rover), bitbeast.show(NAME)
    top = page.inner_text("#verdict")
    assert "the farthest that the rover gets from its start" in top and "higher is better" in top
    number, unit = page.inner_text("#verdict .conclusion strong").split()
    assert float(number) == pytest.approx(result["score"], abs=0.006) and unit == "m"
    none, straight = page.locator("#verdict li").all_inner_texts()
    assert re.fullmatch(r"It beats doing nothing, which scores 0\.0+ m\.", none)
    assert f"straight ahead, which scores {result['baselines']['straight']:.2f} m" in straight
    assert page.inner_text("h1") == NAME and "veto" in page.text_content("#graph")
    command = page.inner_text("#command")
    assert "</script><b>" in command
    run(command)
    assert bitbeast.show("runs/again")["digest"] == result["digest"]


def test_a_score_beats_a_baseline_only_with_the_whole_of_its_interval():
    baselines = {"none": -3.15e-10, "still": 1.9, "straight": 2.001, "mine": 12.0}
    found = compared(2.0, (1.5, 2.5), baselines, Scale.of([2, 12], "m", True))
    assert [each.sentence for each in found] == [
        "It beats doing nothing, which scores 0.0 m.",
        "It cannot be told apart from standing still, which scores 1.9 m.",
        "It is level with driving straight ahead, which scores 2.0 m.",
        "It trails the baseline mine, which scores 12.0 m.",
    ]
    assert Scale.of([-3.15e-10], "m/s", True)(-3.15e-10) == "0.0000 m/s"
    assert Scale.of([2.5e-7], "", False)(2.5e-7) == "0.000000250"


def test_a_cell_gives_its_number_its_creature_and_its_own_report(visit, zoo):
    page, cells = visit(zoo), bitbeast.Run.open("my zoo").archive()
    assert page.locator("#archive button").count() == len(cells) > 1
    number = ",".join(map(str, cell := min(cells, key=lambda each: each["training"])["cell"]))
    page.click(f'#archive [data-cell="{number}"]')
    assert ready(page).inner_text("#cell-number") == f"Cell {number}" == page.input_value("#who")
    specimen = bitbeast.Specimen.open("my zoo", cell=cell)
    shapes = specimen.scene(0, 0.1).scenery.shapes
    assert page.evaluate("() => stages.cell.scene.poses[0].length") == len(shapes)
    assert count(page, shapes[0].colour, "#cell-scene", shaded=True) > 20
    command = page.inner_text("#cell-command")
    assert command == f"bitbeast report 'my zoo' --cell {number}"
    run(command)
    own = Path(f"my zoo-cell-{number.replace(',', '-')}.html").read_text(encoding="utf-8")
    score = re.search(rf"Cell {number} scores\s+<strong>(\S+) m/s", own)[1]
    assert float(score) == pytest.approx(specimen.perform(0).score, rel=0.01, abs=1e-4)
    with pytest.raises(bitbeast.InputError, match="nothing in the cell 9,9"):
        bitbeast.report("my zoo", cell=[9, 9])
    with pytest.raises(bitbeast.InputError, match="only a run has"):
        bitbeast.report(specimen, cell=cell)
    with pytest.raises(bitbeast.InputError, match="only a study has"):
        bitbeast.report("my zoo", log=True)


def test_a_rover_leaves_a_trail(visit, rover):
    page, lengths = visit(rover), []
    for share in (0, 0.6, 1):
        scrub(page, share)
        lengths.append(count(page, TRAIL))
    assert lengths[0] == 0 and lengths[2] > lengths[1] + 10


def test_low_slabs_hide_no_shadow(visit, home):
    champion = bitbeast.Specimen.open(ROOT / "examples/champions/balancer-steer.json")
    page = visit(written(champion.changed({"seconds": 5}), home / "slabs.html"))
    scrub(page, 1)  # by when it stands on a slab
    assert count(page, SHADOW) > 100 and count(page, TRAIL) > 100


def test_a_phone_shows_all_of_it_and_a_swipe_scrolls(visit, zoo, study):
    page = visit(study, PHONE)
    page.click("summary")
    assert page.evaluate(CUT_OFF) == []
    page = visit(zoo, PHONE)
    page.locator("summary").evaluate("(each) => { each.parentElement.open = true; }")
    page.locator("#archive button").first.evaluate("(each) => each.click()")
    assert ready(page).evaluate(CUT_OFF) == []
    assert page.evaluate("() => document.documentElement.scrollWidth") == PHONE
    first = angles(page)
    swipe(page, *middle(page, "#replay"), 90, 0)
    page.wait_for_function("(yaw) => Math.abs(view.yaw - yaw + 36) < 1", arg=first[0])
    put = angles(page)
    ranges = (
        "() => [...document.querySelectorAll('.js-plotly-plot')].map((p) => p.layout.xaxis.range)"
    )
    before = page.evaluate(ranges)
    for target in ("#replay", "#timeline .js-plotly-plot", "#fitness"):
        # A swipe may fling the page on, and the next must not begin before that ends.
        x, y = middle(page, target)
        page.evaluate("() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        page.evaluate("() => { window.rested = false; onscrollend = () => { rested = true; }; }")
        top = page.evaluate("() => scrollY")
        swipe(page, x, y, 0, 90)
        page.wait_for_function("(top) => rested && scrollY < top - 30", arg=top)
    assert angles(page) == put and page.evaluate(ranges) == before
    assert page.evaluate("() => visualViewport.scale") == 1


def test_going_back_finds_the_selector_and_the_scene_agreed(visit, rover, study):
    page = visit(rover)
    page.select_option("#who", index=2)
    scrub(ready(page), 0.5)
    page.goto(study.as_uri())
    page.go_back()
    assert ready(page).input_value("#who") == "Best of generation 1"
    assert page.evaluate("() => stages.replay.scene === DATA.replays[2].scene")
    assert page.evaluate("() => stages.replay.tick") == int(page.input_value("#time"))


def test_every_signal_is_shown_over_a_time_axis(visit, home):
    keys = {"engine": "analytic", "topology": "ring", "neurons": 170, "seconds": 1}
    bitbeast.evolve("pole", "wide", **BRIEF | keys | {"generations": 3, "search": "random"})
    page = visit(written("wide", home / "wide.html"))
    controller = bitbeast.Specimen.open("wide").controller()
    neurons = [controller.neurons[n] for n in controller.network.wiring.live]
    labels = page.locator("#timeline .ytick text").all_text_contents()
    assert len(neurons) > 160
    assert sorted(map(str.strip, labels)) == sorted([*controller.inputs, *neurons, "force"])
    hidden = "(each) => each.scrollHeight > each.clientHeight + 1"
    assert not any(page.eval_on_selector(box, hidden) for box in ("#timeline", ".stage"))
    assert page.locator("#timeline .xtitle").all_text_contents() == ["time (s)"] * 3
    seconds = page.locator("#timeline .timed").first.locator(".xtick text").all_text_contents()
    assert float(seconds[0]) == 0 and 0 < float(seconds[-1]) <= 1.02
    assert page.locator("#fitness .xtick text").all_text_contents() == ["1", "2", "3"]


def test_a_part_and_its_neurons_have_one_colour(visit, zoo):
    page = visit(zoo)
    shapes = bitbeast.Specimen.open("my zoo").scene(0, 0.1).scenery.shapes
    colours = {f"part{each.part}": each.colour for each in shapes}
    assert len(set(colours.values())) == len(shapes)
    assert sum(count(page, each, shaded=True) > 10 for each in colours.values()) > len(shapes) / 2
    nodes = page.eval_on_selector_all(
        "#graph [data-name]",
        "(all) => all.map((g) => [g.dataset.name, g.querySelector('path').getAttribute('fill')])",
    )
    rows = page.eval_on_selector_all(
        "#timeline .ytick tspan",
        "(all) => all.map((s) => [s.parentNode.textContent, s.style.fill])",
    )
    assert any("_n" in name for name, _ in nodes) and len(rows) >= len(nodes)
    for name, fill in nodes:
        assert fill == colours[name.partition("_")[0]]
    for name, fill in rows:
        own = bytes.fromhex(colours[name.partition("_")[0]][1:])
        assert fill == f"rgb{tuple(own)}"
    assert re.search("(tanh|sine), delay [01]", page.text_content("#graph"))
    engines = bitbeast.show("my zoo")["engines"]
    for label, name in (("on MuJoCo", "mujoco"), ("on PyBullet", "pybullet")):
        shown = page.locator(".cards div", has_text=label).locator("strong").inner_text()
        assert float(shown.split()[0]) == pytest.approx(engines[name], abs=0.006)


def test_a_studys_page_concludes_and_gives_the_command_that_repeats_it(visit, study):
    page = visit(study)
    assert re.search("depends (most )?on|no clear effect of", page.inner_text(".conclusion"))
    assert "the pole stays up. Its unit is s" in page.inner_text("#verdict")
    assert "It beats doing nothing" in page.inner_text("#verdict")
    assert "bits : size" in page.inner_text("main")
    assert "</script><b>" in page.text_content("details")
    widths = page.eval_on_selector_all("img", "(all) => all.map((image) => image.naturalWidth)")
    assert len(widths) >= 5 and min(widths) > 300
    with page.expect_download() as saving:
        page.click("a[download]")
    saving.value.save_as(saving.value.suggested_filename)
    assert Path("again.toml").read_text(encoding="utf-8") == page.text_content("#file")
    run(page.inner_text("#command") + " --jobs 1")
    digests = {bitbeast.Study.open(each).summary()["digest"] for each in ("study", "studies/again")}
    assert len(digests) == 1


def test_a_conclusion_names_what_matters_and_what_does_not():
    factors = {"bits": ["2", "4"], "timing": ["sync", "async"]}
    rows = [
        {"bits": bits, "timing": timing, "score": 5 * int(bits) + noise}
        for bits, timing, noise in product(*factors.values(), (-1, 0, 1))
    ]
    assert conclusion(anova(Table(factors, rows), log=True), "score", "s", None) == (
        "The score depends on bits: its mean is 20.0 s with 4, and 10.0 s with 2. "
        "These 12 runs show no clear effect of timing on the score."
    )


def test_a_sweeps_page_gives_the_command_that_repeats_it(visit, home):
    keys = BRIEF | {"engine": "analytic", "weight_bits": 3, "synthesise": False}
    result = bitbeast.sweep("pole", "sweep", widths=[2], seeds=2, margin=0.5, **keys)
    page = visit(written("sweep", home / "sweep.html"), PHONE)
    assert page.inner_text(".conclusion") == result["conclusion"] and page.evaluate(CUT_OFF) == []
    assert "LUTs" not in page.text_content("main")
    run(page.inner_text("#command").replace("studies/again", "swept") + " --jobs 1")
    assert bitbeast.Study.open("swept").summary()["digest"] == result["digest"]


def test_a_steered_robots_page_draws_its_orders_against_what_it_did(visit, home):
    champion = bitbeast.Specimen.open(ROOT / "examples/champions/balancer-steer.json")
    page = visit(written(champion, home / "steered.html"))
    titles = page.locator("#timeline h3").all_inner_texts()
    assert titles[0].startswith("speed in m/s") and titles[1].startswith("turn in rad/s")
    script = "(all) => all.slice(0, 2).map((plot) => plot.data.map((line) => line.y))"
    for ordered, done in page.eval_on_selector_all("#timeline .js-plotly-plot", script):
        misses = sum(abs(a - b) for a, b in zip(ordered, done, strict=True))
        assert 0 < misses < 0.7 * sum(map(abs, ordered))


def test_a_student_is_shown_beside_its_teacher_in_the_environments_own_pictures(visit, home):
    def teacher(seen):
        return int(seen[2] + seen[3] / 2 > 0)

    keys = BRIEF | {"bits": 4, "neurons": 0, "options": {"max_episode_steps": 40}}
    bitbeast.distil(teacher, "gym:CartPole-v1", "student", **keys | {"generations": 1})
    page = visit(written("student", home / "student.html"))
    assert "its teacher, which scores 40.0" in page.inner_text("#verdict")
    assert "Teacher, from the same start. This episode scored 40.0" in page.inner_text(".scenes")
    for canvas in ("#replay", "#teacher"):
        scrub(page, 0)
        page.wait_for_function("() => Object.values(stages).every((s) => s.loaded === s.asked)")
        assert count(page, "#000000", canvas) > 300  # the cart
        remember(page, canvas)
        scrub(page, 0.7)
        page.wait_for_function(f"() => {differing(canvas)} > 0.0005")


@pytest.mark.parametrize(
    "task",
    ["pole", "double-pole", "gym:InvertedPendulum-v5", f"urdf:{ROOT}/examples/robots/crawler.urdf"],
    ids=lambda t: t[:6],
)
def test_a_report_can_be_made_while_a_run_is_going(tmp_path, task):
    pages = []

    def progress(done, wanted, best):
        pages.append(bitbeast.report(tmp_path) if done < 2 else "")

    brief = {"seconds": 0.3} if "urdf" in task else {}
    bitbeast.evolve(task, tmp_path, progress=progress, **BRIEF | brief)
    assert "Unfinished" in pages[0] and "Best of generation 1" in pages[1]
    assert '"hinges":[[' in pages[1] and "returns for an episode" not in pages[0]
