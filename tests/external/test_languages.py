"""One spec with every kind of step, generated in six languages and run on their real runners."""

import json
import os
import pty
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from runners import QUIET, RUNNERS, build_junit5

HERE = Path(__file__).parent / "languages"
#: How each runner says that one test was left as manual.
SUMMARIES = {
    "pytest": r"(\d+) passed, 1 skipped",
    "rust": r"(\d+) passed, 1 skipped",
    "c": r"(?s)1\.\.(\d+)\n.*receipt.* # SKIP manual",
    "junit5": r"(?s) 1 tests aborted.* (\d+) tests successful",
    "vitest": r"(\d+) passed \| 1 skipped",
    "gherkin": r"scenarios \(1 skipped, (\d+) passed\)",
}


def check_report(tspec, project, results, count):
    """Every result is credited, until its test comes to expect something else."""

    def passed(spec):
        done = tspec("report", spec, "--results", results, "--emit=json", cwd=project, status=None)
        report = json.loads(done.stdout)
        # Rust's names hold no id, so the report cannot tell which test a stray result was of.
        stale = sum(stray["stale"] or "nextest" in results for stray in report["unmatched"])
        return sum(test["status"] == "passed" for test in report["tests"]), stale

    assert passed("till.tspec") == (count - 1, 0)
    changed = (project / "till.tspec").read_text().replace("expect total == 0", "expect total < 1")
    (project / "changed.tspec").write_text(changed)
    still, stale = passed("changed.tspec")
    assert stale > 0 and still < count - 1


@pytest.mark.parametrize("language", RUNNERS)
def test_passes_on_a_correct_system_and_fails_on_faulty_ones(
    language, tmp_path, tspec, run, request
):
    runner, summary = RUNNERS[language], SUMMARIES[language]
    driver, build, folder = runner.driver, runner.build, tmp_path / runner.folder
    shutil.copy(HERE / "till.tspec", tmp_path)
    tspec("gen", "till.tspec", "--emit", language, "-o", f"{folder}/", cwd=tmp_path)
    suites = json.loads(tspec("gen", "till.tspec", "--emit", "json", cwd=tmp_path).stdout)["suites"]
    count = sum(len(suite["tests"]) for suite in suites if suite["name"] != "Shop")

    def outcome(command, **environment):
        done = run(*command, cwd=tmp_path, status=None, env={**QUIET, **environment})
        return done.returncode, done.stdout + done.stderr

    status, said = outcome(build(tmp_path, run, request))
    assert status != 0, f"the skeleton must compile, and fail:\n{said}"

    shutil.copy(HERE / driver, folder)
    tspec("gen", "till.tspec", "--emit", language, "-o", f"{folder}/", cwd=tmp_path)
    assert (folder / driver).read_text() == (HERE / driver).read_text()
    command = build(tmp_path, run, request)
    status, said = outcome([*command, *runner.flags])
    assert status == 0, said
    assert int(re.search(summary, said)[1]) == count - (language != "c"), said
    (tmp_path / "printed").write_text(said)
    check_report(tspec, tmp_path, runner.results, count)

    status, said = outcome(command, TILL_FAULT="total")
    assert status != 0 and "#T-1" in said, said
    status, said = outcome(command, TILL_FAULT="log")
    assert status != 0 and "it's stored" in said, said


def test_java_holds_long_tests_and_long_tables(tmp_path, tspec, run, request):
    calls = "\n".join(
        f"call add(n: {n % 7}) expect sum > 0 and handle == open.id" for n in range(3000)
    )
    (tmp_path / "long.tspec").write_text(f"""
        action open() -> (id: Int)
        action add(n: 0..=9, m: 0..=9, k: 0..=9, j: 0..=2) -> (sum: Int, handle: Int)
        requirement #SUM for add {{ then sum == n + 1 }}
        machine Sum {{
            var sums: Int = 0
            var calls: 0..=900 = 0
            initial state Adding
            final state Done
            Adding -> same on add(n: 1, m: 0, k: 0, j: 0) when calls < 900
                do calls += 1, sums += sum expect sums == 2 * calls
            Adding -> Done auto when calls == 900
        }}
        suite "Long" {{ test "all" {{ {calls} }} }}
        factors Calls for add {{ strength all }}
        factors Table {{ factor a: 0..=9 factor b: 0..=9 factor c: 0..=9
            factor d: 0..=2 strength all }}
    """)
    tspec("gen", "long.tspec", "--emit", "junit5", "-o", "java/till/", cwd=tmp_path)
    driver = tmp_path / "java/till/Driver.java"
    stub = re.compile(r"throw new UnsupportedOperationException\(.*\);")
    bodies = iter(["return new OpenOutputs(7);", "return new AddOutputs(n + 1, 7);"])
    driver.write_text(stub.sub(lambda _: next(bodies), driver.read_text()))
    said = run(*build_junit5(tmp_path, run, request), "--details=summary", cwd=tmp_path).stdout
    assert int(re.search(r"(\d+) tests successful", said)[1]) > 3000, said


@pytest.fixture
def till(tmp_path, tspec):
    """The till's tests in pytest, with its driver."""
    shutil.copy(HERE / "driver.py", tmp_path)
    tspec("gen", HERE / "till.tspec", "--emit", "pytest", "-o", tmp_path)
    return tmp_path


@pytest.mark.parametrize(("answer", "status"), [(b"y\n", 0), (b"n\n", 1)])
def test_confirm_asks_on_a_terminal(till, answer, status):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    command = [sys.executable, "-m", "pytest", "-k", "receipt"]
    done = subprocess.run(command, cwd=till, stdin=terminal, capture_output=True, timeout=120)
    os.close(keyboard)
    os.close(terminal)
    assert done.returncode == status
    assert b'Is the "receipt" right? [y/n]' in done.stdout
    assert (b"1 passed" if status == 0 else b"1 failed") in done.stdout


def test_a_forgotten_return_fails(till, run):
    driver = till / "driver.py"
    driver.write_text(driver.read_text().replace("len(글자) > 3)", "len(글자) > 3 or None)"))
    done = run(sys.executable, "-m", "pytest", "test_texts.py", cwd=till, status=1)
    assert "echo().is_long is None, not bool" in done.stdout
    assert "step 1: echo [tspec 1], row {" in done.stdout
