"""The machine examples pass against their systems, and fail by name when a system is broken."""

import shutil
import sys

import pytest

FAULTS = [
    ("atm", "atm.py", "amount <= self.card.balance", "amount < self.card.balance", "ATM-3"),
    ("atm", "atm.py", "PIN_ATTEMPTS = 3", "PIN_ATTEMPTS = 4", "ATM-2"),
    ("atm", "atm.py", "TIMEOUT_SECONDS = 30", "TIMEOUT_SECONDS = 31", "ATM-6"),
    ("rest", "server.py", "uuid.uuid4().hex", '"1"', "API-1"),
    ("rest", "server.py", "notes[note] = text", "notes.setdefault(note, text)", "API-2"),
]


@pytest.mark.parametrize("name", ["atm", "rest"])
def test_example_passes(generated, run, name):
    assert " passed" in run(sys.executable, "-m", "pytest", cwd=generated(name)).stdout


@pytest.mark.parametrize(("name", "file", "right", "wrong", "requirement"), FAULTS)
def test_fault_names_its_requirement(generated, run, name, file, right, wrong, requirement):
    system = generated(name) / file
    assert right in system.read_text()
    system.write_text(system.read_text().replace(right, wrong))
    failed = run(sys.executable, "-m", "pytest", "--tb=line", cwd=system.parent, status=1)
    assert f"#{requirement}" in failed.stdout


def test_battery_suite_passes_and_catches_a_short_debounce(root, tmp_path, tspec, run):
    shutil.copytree(root / "examples" / "battery", tmp_path, dirs_exist_ok=True)
    tspec("gen", "battery.tspec", "--emit", "c", "-o", "./", cwd=tmp_path)
    sources = [path.name for path in sorted(tmp_path.glob("*.c"))]
    build = ["cc", "-std=c99", *sources, "-lm", "-o", "tests"]
    run(*build, cwd=tmp_path)
    assert "not ok" not in run(tmp_path / "tests").stdout

    system = tmp_path / "bms.c"
    assert "s.ov_cnt >= 50" in system.read_text()
    system.write_text(system.read_text().replace("s.ov_cnt >= 50", "s.ov_cnt >= 49"))
    run(*build, cwd=tmp_path)
    assert "not ok" in run(tmp_path / "tests", status=1).stdout
