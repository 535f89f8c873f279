"""Tests that are written with fakes cover the code, pass, and notice what it sends outside."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from a3c_cov import Options, generate_tests

SAMPLE = Path(__file__).parents[1] / "python" / "sample"
#: For each sample: changes to what it sends or reads, and the function whose test must then fail.
CHANGES = {
    "outside": {
        ("now.hour >= 22", "now.hour < 22"): "shift",
        ("time.sleep(30)", "time.sleep(31)"): "wait_for_tide",
        ("asyncio.sleep(120)", "asyncio.sleep(12)"): "pause",
        ('"enginectl", "state"', '"enginectl", "stop"'): "engine_state",
        ('"winch", "in"', '"winch", "out"'): "moor",
        ('"win32"', '"cygwin"'): "separator",
        ('["edition"]', '["issue"]'): "logbook_is_current",
        ("horn --long", "horn --short"): "sound_horn",
        ('["cars"]', '["vans"]'): "count_cars",
        ('["deck"]', '["hold"]'): "capacity",
        ('"miles"', '"yards"'): "home_port",
        ('"hands"', '"feet"'): "crew_on_board",
        ('table["sailings"]', 'table["trips"]'): "timetable",
        ("example/wind", "example/rain"): "wind",
        ('b"PING"', 'b"PUNG"'): "ping_harbour",
    },
    "clients": {
        ('{"route": route}', '{"line": route}'): "cheapest",
        ('{"count": seats}', '{"count": seats + 1}'): "book",
        ("example/cancel", "example/confirm"): "cancel",
    },
}


def run_pytest():
    return subprocess.run(
        [sys.executable, "-B", "-m", "pytest", "-q", "--tb=no", "generated_tests"],
        env={**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("name", CHANGES)
def test_the_outside_is_an_input_and_an_output(tmp_path, monkeypatch, name):
    for library in ("requests", "httpx", "aiohttp") if name == "clients" else ():
        pytest.importorskip(library)
    monkeypatch.chdir(tmp_path)
    path = Path(shutil.copy(SAMPLE / f"{name}.py", "."))
    options = Options([str(path)], executions=1500, workers=1, mutation=False, policy="rules")
    [file] = generate_tests(options).files
    assert file.mcdc.covered == file.mcdc.total
    assert [x.detail for function in file.functions for x in function.findings] == []
    Path("etc").mkdir()  # no fake has made it
    (limits := Path("etc/limits.toml")).write_text("the user's own")
    assert (done := run_pytest()).returncode == 0, done.stdout
    assert limits.read_text() == "the user's own"
    for old, new in CHANGES[name]:
        path.write_text(path.read_text().replace(old, new))
    failures = run_pytest().stdout
    assert [x for x in CHANGES[name].values() if f"::test_{x}" not in failures] == []


def test_another_module_of_the_project_runs_for_real_above_the_fake(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("gauge.py").write_text(
        "import json, subprocess\n"
        "def read():\n"
        "    return json.loads(subprocess.check_output(['gauge', '--json']))\n"
    )
    Path("tank.py").write_text(
        "import gauge\ndef is_low():\n    return 'low' if gauge.read()['litres'] < 70 else 'fine'\n"
    )
    options = Options(["tank.py"], executions=300, workers=1, mutation=False, policy="rules")
    [file] = generate_tests(options).files
    assert file.mcdc.covered == file.mcdc.total
    assert not file.functions[0].findings
    text = Path("generated_tests/test_tank.py").read_text()
    assert 'json.dumps({"litres": ' in text and 'call(["gauge", "--json"])' in text
