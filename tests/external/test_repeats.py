"""Long runs become loops, which mean on the six real runners what their steps would."""

import json
import shutil
from pathlib import Path

import pytest
from runners import QUIET, RUNNERS

HERE = Path(__file__).parent / "repeats"
DOSES = 900
#: The step that goes wrong in both tests, and the check of each that fails.
FAULT = 402
FAILURES = {"Stack": "id == ", "Doses": "level - "}


def doses():
    """Decimals and durations that change evenly, and floats and integers that follow no rule."""
    level, steps = 1.0, ["call pop", "call dose"]
    for turn in range(DOSES):
        level += 0.01 * (100 - level)
        rate, pause = f"{(DOSES - turn) / 10:.1f}", f"{turn * 250}ms"
        steps.append(
            f'call dose(rate: {rate}, pause: {pause}) as "50% {{done}}"'
            f" expect echo == {rate} and waited == {pause}"
            f" and near(level, {level:.4f}, 0.001) and level > dose.level"
            f' and calls > {turn * turn % 7 - 9} and pop.name == "top"'
        )
    return 'suite "Doses" { test "all" {\n' + "\n".join(steps) + "\n} }\n"


@pytest.mark.parametrize("language", RUNNERS)
def test_a_loop_passes_and_fails_as_its_steps_would(language, tmp_path, tspec, run, request):
    runner = RUNNERS[language]
    folder = tmp_path / runner.folder
    (tmp_path / "pump.tspec").write_text((HERE / "pump.tspec").read_text() + doses())
    folder.mkdir(parents=True)
    shutil.copy(HERE / runner.driver, folder)
    flags = ["--cover", "transitions", "--emit"]
    tspec("gen", "pump.tspec", *flags, language, "-o", f"{folder}/", cwd=tmp_path)
    [stack] = [path for path in folder.iterdir() if "stack" in path.name.lower()]
    assert len(stack.read_text().splitlines()) < 150
    [table] = [path for path in folder.iterdir() if "doses" in path.name.lower()]
    assert len(table.read_text().splitlines()) < DOSES
    command = [*runner.build(tmp_path, run, request), *runner.flags]

    def results(status, **environment):
        done = run(*command, cwd=tmp_path, status=None, env={**QUIET, **environment})
        assert (done.returncode != 0) == status, done.stdout + done.stderr
        (tmp_path / "printed").write_text(done.stdout)
        arguments = ["--results", runner.results, *flags, "json"]
        report = tspec("report", "pump.tspec", *arguments, cwd=tmp_path, status=status)
        return json.loads(report.stdout)["tests"]

    assert [test["status"] for test in results(0)] == ["passed", "passed"]

    suites = json.loads(tspec("gen", "pump.tspec", *flags, "json", cwd=tmp_path).stdout)["suites"]
    steps = {suite["name"]: suite["tests"][0]["steps"] for suite in suites}
    for test in results(1, PUMP_FAULT=str(FAULT)):
        checks = [check["text"] for check in steps[test["suite"]][FAULT - 1]["expect"]]
        [index] = [at for at, text in enumerate(checks) if FAILURES[test["suite"]] in text]
        assert test["status"] == "failed"
        assert (test["step"], test["check"]) == (FAULT - 1, index), test
