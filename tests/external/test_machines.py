"""The machine examples pass against their systems, and fail by name when a system is broken."""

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
