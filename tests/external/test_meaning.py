"""A spec means the same to `tspec run` and to each of the six real runners."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
from runners import QUIET, RUNNERS

HERE = Path(__file__).parent / "meaning"


def quoted(text):
    return '"' + re.sub(r"[^ !#-\[\]-~]", lambda found: f"\\u{{{ord(found[0]):x}}}", text) + '"'


def pattern_suite():
    """Every pattern on every text. tspec works out the right side of each check itself."""
    table = json.loads((HERE / "patterns.json").read_text())
    patterns = [quoted(pattern) for pattern, _ in table]
    tests = []
    for number, text in enumerate(dict.fromkeys(quoted(text) for _, text in table)):
        checks = [f"(out matches {each}) == ({text} matches {each})" for each in patterns]
        call = f"call echo(text: {text}) expect {' and '.join(checks)}"
        tests.append(f'test "passes: text {number}" {{ {call} }}')
    return 'suite "Patterns" {\n' + "\n".join(tests) + "\n}\n"


class Project:
    """probe.tspec with the patterns, generated in one language beside its driver."""

    def __init__(self, language, path, tspec):
        self.path, self.tspec, self.runner = path, tspec, RUNNERS[language]
        (path / "probe.tspec").write_text((HERE / "probe.tspec").read_text() + pattern_suite())
        folder = path / self.runner.folder
        tspec("gen", "probe.tspec", "--emit", language, "-o", f"{folder}/", cwd=path, status=None)
        shutil.copy(HERE / self.runner.driver, folder)

    def report(self, results):
        """Each test of the report, by its suite and name."""
        arguments = ["report", "probe.tspec", "--results", results, "--emit=json"]
        report = json.loads(self.tspec(*arguments, cwd=self.path, status=1).stdout)
        assert report["unmatched"] == []
        return {(test["suite"], test["name"]): test for test in report["tests"]}

    def check(self, results):
        tests = self.report(results)
        words = {"passed": "passes", "failed": "fails", "error": "fails"}
        promised = {"Pop": "passes", "split": "fails"}
        wrong = {
            name: test["status"]
            for (suite, name), test in tests.items()
            if words.get(test["status"], "undecided") != promised.get(suite, name.split(":")[0])
        }
        assert not wrong and len(tests) > 80

        def blame(*key):
            return tuple(tests[key].get(field) for field in ["step", "check", "blames"])

        assert blame("split", "nominal") == (0, 1, ["WRONG"])
        assert blame("Steps", "fails: one rule of two") == (1, None, ["LATE"])
        assert blame("Steps", "fails: a malformed log") == (1, None, [])
        assert blame("Steps", "fails: the driver throws")[:2] == (1, None)
        assert tests["Steps", "undecided: pending"]["status"] == "pending"
        assert tests["Steps", "undecided: not triggered"]["status"] == "not-triggered"


@pytest.mark.parametrize("language", RUNNERS)
def test_each_runner_gives_the_promised_results(language, tmp_path, tspec, run, request):
    project = Project(language, tmp_path, tspec)
    command = [*project.runner.build(tmp_path, run, request), *project.runner.flags]

    def start(**environment):
        done = run(*command, cwd=tmp_path, status=None, env={**QUIET, **environment})
        assert done.returncode != 0
        (tmp_path / "printed").write_text(done.stdout)

    start()
    project.check(project.runner.results)

    start(TSPEC_ALLOW="pending")
    tests = project.report(project.runner.results)
    assert tests["Steps", "undecided: pending"]["status"] == "passed"
    assert tests["Steps", "undecided: not triggered"]["status"] == "not-triggered"


def serve(tspec, folder, spec, *flags, status):
    driver = f"--driver={sys.executable} {folder}/serve.py"
    return tspec("run", spec, driver, *flags, cwd=spec.parent, status=status)


def test_tspec_run_gives_them_too(tmp_path, tspec):
    project = Project("pytest", tmp_path, tspec)
    done = serve(tspec, "tests/till", tmp_path / "probe.tspec", "--emit=json", status=1)
    (tmp_path / "results.json").write_text(done.stdout)
    project.check("results.json")


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("async def read(self): raise RuntimeError('broken')", "broken"),
        ("def read(self): return POOL.submit(lambda: 1 / 0)", "ZeroDivisionError"),
        ("def read(self): yield 1 / 0", "ZeroDivisionError"),
        ("def read(self): return ReadOutputs('', 1)", "leak"),
        ("def read(self): return ReadOutputs(False, 1)", "leak"),
        ("def read(self): return ReadOutputs(0.0, True)", "cells"),
        ("def read(self): return ReadOutputs(0.0, 2**64)", "cells"),
        ("async def tear_down(self): raise RuntimeError('broken')", "broken"),
    ],
)
def test_a_python_driver_cannot_pass_by_accident(body, said, tmp_path, tspec, run):
    spec = tmp_path / "volt.tspec"
    spec.write_text("""
        action read() -> (leak: 0.0..=5.0 step 0.1, cells: Int)
        suite "Volt" { test "no leak" { call read expect leak <= 0.5 and cells > 0 } }
    """)
    tspec("gen", spec, "--emit", "pytest", "-o", tmp_path)
    sound = (
        "from concurrent.futures import ThreadPoolExecutor\n"
        "from interface import ReadOutputs\n"
        "POOL = ThreadPoolExecutor()\n"
        "class Driver:\n"
        "    async def read(self): return ReadOutputs(0.0, 1)\n"
        "    def tear_down(self): pass\n"
    )
    for text, status in [(sound, 0), (f"{sound}    {body}\n", 1)]:
        (tmp_path / "driver.py").write_text(text)
        tested = run(sys.executable, "-m", "pytest", "--tb=short", cwd=tmp_path, status=status)
        served = serve(tspec, ".", spec, status=status)
    assert said in tested.stdout and said in served.stdout + served.stderr


def test_a_c_system_that_exits_has_not_passed(tmp_path, tspec, run, request):
    project = Project("c", tmp_path, tspec)
    driver = tmp_path / "tests/till/driver.c"
    text = driver.read_text().replace("ticks = 0;", "exit(0);")
    driver.write_text("#include <stdlib.h>\n" + text)
    done = run(*project.runner.build(tmp_path, run, request), cwd=tmp_path, status=1)
    assert "Bail out!" in done.stdout
