"""Each real runner's results blame only what was checked and found wrong."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from runners import QUIET, RUNNERS

HERE = Path(__file__).parent / "blame"
IDS = ["FILL", "DRAIN", "SEAL"]

# For each fault: the test's status and mishap, what has failed, and what was not reached.
EXPECTED = {
    "nothing": ("passed", None, [], []),
    "peek": ("failed", None, [], ["DRAIN", "SEAL"]),
    "drain": ("failed", None, ["DRAIN"], ["SEAL"]),
    "crash": (None, None, ["DRAIN"], ["SEAL"]),
    "set-up": ("error", "set-up", [], IDS),
    "tear-down": ("error", "tear-down", [], []),
}


def generate(language, folder, tspec):
    runner = RUNNERS[language]
    shutil.copy(HERE / "tank.tspec", folder)
    tspec("gen", "tank.tspec", "--emit", language, "-o", f"{runner.folder}/", cwd=folder)
    shutil.copy(HERE / runner.driver, folder / runner.folder)
    return runner


def check(folder, tspec, start):
    """`start` runs the tests with a fault, and returns the file of results."""

    def report(results, status):
        arguments = ["tank.tspec", "--results", results, "--emit=json"]
        return json.loads(tspec("report", *arguments, cwd=folder, status=status).stdout)

    def having(report, status):
        return [row["id"] for row in report["requirements"] if row["status"] == status]

    for fault, (status, mishap, failed, unreached) in EXPECTED.items():
        results = start({**QUIET, "FAULT": fault})
        found = report(results, 0 if fault == "nothing" else 1)
        [test] = found["tests"]
        assert status in (None, test["status"]) and test["mishap"] == mishap, (fault, test)
        assert having(found, "failed") == failed, (fault, test)
        assert having(found, "passed") == (IDS if fault == "nothing" else []), fault
        assert [row["id"] for row in found["requirements"] if row["not_reached_in"]] == unreached
        assert found["results"][0]["started"].startswith("20")
        if fault == "nothing":
            spec = (folder / "tank.tspec").read_text()
            (folder / "tank.tspec").write_text(spec.replace("It drains.", "It drains fast."))
            assert having(report(results, 3), "suspect") == ["DRAIN"]
            (folder / "tank.tspec").write_text(spec)


@pytest.mark.parametrize("language", RUNNERS)
def test_each_runner(language, tmp_path, tspec, run, request):
    runner = generate(language, tmp_path, tspec)
    command = [*runner.build(tmp_path, run, request), *runner.flags]

    def start(environment):
        done = run(*command, cwd=tmp_path, status=None, env=environment)
        (tmp_path / "printed").write_text(done.stdout)
        return runner.results

    check(tmp_path, tspec, start)


@pytest.mark.parametrize("results", ["results.json", "results.xml"])
def test_tspec_run(results, tmp_path, tspec):
    driver = f"--driver={sys.executable} {generate('pytest', tmp_path, tspec).folder}/serve.py"

    def start(environment):
        arguments = ["tank.tspec", driver, "--shrink=0", "-o", results]
        tspec("run", *arguments, cwd=tmp_path, status=None, env=environment)
        return results

    check(tmp_path, tspec, start)


@pytest.mark.parametrize(
    ("old", "new", "red", "unreached"),
    [
        ("return self.card.balance\n", "return self.card.balance + 1\n", 1, [3, 4, 5, 6]),
        ("self.card = card\n", "raise OSError('no card reader')\n", 0, [1, 2, 3, 4, 5, 6]),
    ],
)
def test_the_cash_machine(old, new, red, unreached, generated, tspec, run):
    folder = generated("atm")
    (folder / "atm.py").write_text((folder / "atm.py").read_text().replace(old, new))
    run(sys.executable, "-m", "pytest", "--junitxml=results.xml", cwd=folder, status=1)
    arguments = ["report", "atm.tspec", "--results", "results.xml"]
    rows = json.loads(tspec(*arguments, "--emit=json", cwd=folder, status=1).stdout)["requirements"]
    assert [row["status"] for row in rows] == [
        "incomplete" if number in unreached else "passed" for number in range(1, 7)
    ]
    assert [row["id"] for row in rows if row["not_reached_in"]] == [f"ATM-{n}" for n in unreached]
    assert tspec(*arguments, cwd=folder, status=1).stdout.count('class="edge failed"') == red
