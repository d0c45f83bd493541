import pytest
from hypothesis import settings

from bitbeast_tools import plugins

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--port", help="a board for tests/hardware, in place of the virtual ones")
    parser.addoption("--board", help="its kind, if it looks like others on USB")
    parser.addoption("--model-plugin", help="the file that defines its model, or the board")


def pytest_terminal_summary(terminalreporter):
    """The counts of test_reference_traces.py, which reports carry here from xdist's workers."""
    counts = {}
    for report in terminalreporter.getreports("passed") + terminalreporter.getreports("failed"):
        if samples := dict(getattr(report, "user_properties", ())).get("samples"):
            counts.setdefault(samples[0], []).append(samples[1:])
    if counts:
        terminalreporter.section("samples of reference traces")
    for label, rows in sorted(counts.items()):
        compared, dropped = map(sum, zip(*rows, strict=True))
        terminalreporter.line(f"{label:<18}{compared:>7,} compared,{dropped:>6,} dropped as ties")


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    """Writes a plugin and loads it, in place of any other, as a new process would."""

    def load(text, name="mine.py"):
        monkeypatch.setattr(plugins, "_modules", {})
        monkeypatch.setattr(plugins, "_texts", {})
        if text is not None:
            (tmp_path / name).write_text(text, encoding="utf-8")
            plugins.load_plugin(tmp_path / name)
        return tmp_path / name

    return load
