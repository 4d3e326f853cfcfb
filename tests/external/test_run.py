"""`tspec run` with real drivers: over pipes and loopback TCP, healthy and broken."""

import json
import os
import pty
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest

SERVE = f"{shlex.quote(sys.executable)} serve.py"
COUNT = """
action ask(n: 1..=5) -> (double: Int)
requirement #D for ask { then double == 2 * n }
suite "S" {
    test "one" { call ask(n: 1) }
    test "two" { call ask(n: 2) }
    test "three" { call ask(n: 3) }
}
"""
COUNT_DRIVER = """
import os, subprocess, sys, time
from pathlib import Path
from interface import AskOutputs, Operator

class Driver:
    def ask(self, n):
        print("noise on standard output")
        if n == 2:
            helper = subprocess.Popen(["sleep", "60"], stdout=subprocess.DEVNULL, close_fds=True)
            Path("pids").write_text(f"{os.getpid()} {helper.pid}")
            FAULT
        return AskOutputs(2 * n)

    def tear_down(self):
        pass
"""


@pytest.fixture
def project(tmp_path, tspec):
    def make(spec, driver):
        (tmp_path / "spec.tspec").write_text(spec)
        (tmp_path / "driver.py").write_text(driver)
        tspec("gen", "spec.tspec", "--emit", "pytest", "-o", ".", cwd=tmp_path)
        return tmp_path

    return make


@pytest.fixture
def results(tspec, root):
    schema = json.loads((root / "docs/schemas/results.json").read_text())

    def run_tests(folder, *flags, status):
        done = tspec("run", "spec.tspec", "--emit", "json", *flags, cwd=folder, status=status)
        document = json.loads(done.stdout)
        jsonschema.validate(document, schema)
        return document["tests"]

    return run_tests


@pytest.fixture
def listening():
    """Start `serve.py` on a free loopback port."""
    servers = []

    def start(folder):
        command = [sys.executable, "serve.py", "--listen", "127.0.0.1:0"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        server = subprocess.Popen(command, cwd=folder, text=True, start_new_session=True, **pipes)
        servers.append(server)
        return server, server.stderr.readline().split()[-1]

    yield start
    for server in servers:
        os.killpg(server.pid, signal.SIGKILL)
        server.communicate()


@pytest.fixture
def launcher(root, project, listening):
    spec = (root / "tests/specs/launcher.tspec").read_text()
    folder = project(spec, (root / "examples/launcher/driver.py").read_text())
    return folder, *listening(folder)


def on_a_terminal(command, folder, typed):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, typed)
    done = subprocess.run(
        command, cwd=folder, stdin=terminal, capture_output=True, text=True, timeout=120
    )
    os.close(keyboard)
    os.close(terminal)
    return done


def assert_gone(folder):
    for pid in (folder / "pids").read_text().split():
        for _ in range(100):
            state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True).stdout
            if not state.strip() or state.strip().startswith(b"Z"):
                break
            time.sleep(0.05)
        else:
            pytest.fail(f"process {pid} was left behind")


def test_the_launcher_goes_through_configuration_consent_logs_and_verdict(launcher, tspec, binary):
    folder, server, address = launcher
    command = ["run", "spec.tspec", "--connect", address]
    assert tspec(*command, "--list-configurations", cwd=folder).stdout == "nominal\nslow-bus\n"
    assert "several configurations" in tspec(*command, cwd=folder, status=2).stderr

    done = on_a_terminal([binary, *command, "--configuration", "nominal"], folder, b"y\ny\n")
    assert done.returncode == 3, done.stdout + done.stderr
    assert done.stdout.startswith("not-triggered") and "trigger `stays_off`" in done.stdout
    for said in ["Apply power to unit 1? [y/n]", "unit 1 is powered", "green lamp lit? [y/n]"]:
        assert said in done.stderr
    assert server.stdout.readline().endswith(" not-triggered\n")

    done = on_a_terminal([binary, *command, "--configuration", "slow-bus"], folder, b"y\ny\n")
    assert done.returncode == 1
    assert "step 4: check the log: rule `started` failed: bus.csv:" in done.stdout
    assert server.stdout.readline().endswith(" failed\n")


@pytest.mark.parametrize(
    ("flags", "reason"), [([], "no consent was given"), (["--consent"], "no terminal to ask on")]
)
def test_without_an_operator_a_test_is_manual_and_never_passed(launcher, results, flags, reason):
    folder, _, address = launcher
    [test] = results(folder, "--connect", address, "--configuration=nominal", *flags, status=1)
    assert test["outcome"] == "manual" and reason in test["message"]


def test_the_operator_can_refuse(launcher, binary):
    folder, _, address = launcher
    command = [binary, "run", "spec.tspec", "--connect", address, "--configuration=nominal"]
    assert on_a_terminal(command, folder, b"n\n").stdout.startswith("manual")
    assert on_a_terminal(command, folder, b"y\nn\n").stdout.startswith("failed")


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("os.kill(os.getpid(), 9)", "ended before it answered `call`"),
        ("time.sleep(60)", "did not answer `call` in time"),
        ("while True: Operator.progress('busy'); time.sleep(0.1)", "did not answer `call` in time"),
        ("Operator.progress.__self__.writer.write('<html>\\n')", 'answered `call` with "<html>"'),
        ("return AskOutputs('4')", 'gave "4" for `double`, which is no `Int`'),
        ("return None", "gave null for `double`"),
        ("raise OSError('unplugged')", "unplugged"),
    ],
)
def test_a_broken_driver_costs_one_test(project, results, fault, reason):
    folder = project(COUNT, COUNT_DRIVER.replace("FAULT", fault))
    tests = results(folder, "--driver", SERVE, "--only=S", "--timeout=5", status=1)
    assert [test["outcome"] for test in tests] == ["passed", "error", "passed"]
    assert reason in tests[1]["message"]
    assert_gone(folder)


@pytest.mark.parametrize("fault", ["os.kill(os.getpid(), 9)", "time.sleep(60)"])
def test_a_peer_that_dies_or_stalls_keeps_the_results_so_far(project, results, listening, fault):
    folder = project(COUNT, COUNT_DRIVER.replace("FAULT", fault))
    _, address = listening(folder)
    tests = results(folder, "--connect", address, "--only=S", "--timeout=3", status=1)
    assert [test["outcome"] for test in tests] == ["passed", "error", "error"]


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_keeps_the_results_and_leaves_no_driver(project, binary, interruption):
    folder = project(COUNT, COUNT_DRIVER.replace("FAULT", "time.sleep(60)"))
    flags = ["--driver", SERVE, "--only=S", "--emit=junit", "-o", "results.xml"]
    process = subprocess.Popen([binary, "run", "spec.tspec", *flags], cwd=folder)
    while process.poll() is None and not (folder / "pids").exists():
        time.sleep(0.05)
    time.sleep(0.2)
    process.send_signal(interruption)
    assert process.wait(30) == 1
    counts = ElementTree.parse(folder / "results.xml").getroot().attrib
    assert (counts["tests"], counts["errors"]) == ("3", "2")
    assert_gone(folder)


def test_the_pytest_driver_serves_run_and_shards_split_the_suite(root, project, results):
    example = root / "examples/sqlite"
    folder = project((example / "sqlite.tspec").read_text(), (example / "driver.py").read_text())
    shards = [results(folder, "--driver", SERVE, f"--shard={n}/3", status=0) for n in (1, 2, 3)]
    locked = json.loads((folder / "tspec.lock").read_text())["suites"].values()
    ids = sorted(test["id"] for shard in shards for test in shard)
    assert ids == sorted(test["id"] for suite in locked for test in suite)
    assert {test["outcome"] for shard in shards for test in shard} == {"passed"}


def test_a_failing_machine_test_is_shrunk_to_a_shortest_run(root, project, results):
    example = root / "examples/sqlite"
    driver = (example / "driver.py").read_text().replace('"ROLLBACK"', '"COMMIT"')
    folder = project((example / "sqlite.tspec").read_text(), driver)
    [test] = results(folder, "--driver", SERVE, "--only=Transactions", status=1)
    assert "rollback (#TX-1): expected row_count == " in test["message"]
    calls = [step.split(": ", 1)[1].split("(")[0] for step in test["shrunk"]["steps"]]
    assert calls == ["begin", "insert", "rollback"] and test["shrunk"]["is_shortest"]


def test_every_kind_of_value_and_step_crosses_the_protocol(tmp_path, tspec, results, monkeypatch):
    here = Path(__file__).parent / "languages"
    shutil.copy(here / "till.tspec", tmp_path / "spec.tspec")
    shutil.copy(here / "driver.py", tmp_path)
    tspec("gen", "spec.tspec", "--emit", "pytest", "-o", ".", cwd=tmp_path)
    tests = results(tmp_path, "--driver", SERVE, status=3)
    others = {(test["suite"][:4], test["outcome"]) for test in tests if test["outcome"] != "passed"}
    assert others == {("Shop", "skipped"), ("Till", "manual")}

    monkeypatch.setenv("TILL_FAULT", "log")
    tests = results(tmp_path, "--driver", SERVE, "--only=Texts", status=1)
    assert all("rule `it's stored` failed (#T-2)" in test["message"] for test in tests)


def test_results_come_as_the_report_page(project, tspec):
    folder = project(COUNT, COUNT_DRIVER.replace("FAULT", "return AskOutputs(5)"))
    flags = ["--driver", SERVE, "--only=S", "--emit=html"]
    page = tspec("run", "spec.tspec", *flags, cwd=folder, status=1).stdout
    assert "<html" in page and "double was 5" in page


def test_a_rule_need_be_triggered_only_by_some_test(project, tspec):
    spec = """
    log L { time t in ms event Ask(n: Int) }
    rule small { when a: Ask where a.n == WANTED then check a.n < 9 }
    """
    driver = """
from pathlib import Path
from interface import AskOutputs

class Driver:
    def ask(self, n):
        Path("log.csv").write_text("t,n\\n" + ("" if n == QUIET else f"1,{n}\\n"))
        return AskOutputs(2 * n)

    def logs(self):
        return [Path("log.csv")]

    def tear_down(self):
        pass
"""
    command = ["run", "spec.tspec", "--driver", SERVE, "--only", "S"]
    folder = project(COUNT + spec.replace("WANTED", "3"), driver.replace("QUIET", "0"))
    tspec(*command, "--strict", cwd=folder)
    project(COUNT + spec.replace("WANTED", "7"), driver.replace("QUIET", "0"))
    assert "no test triggered `small`" in tspec(*command, "--strict", cwd=folder, status=1).stderr
    project(COUNT + spec.replace("WANTED", "3"), driver.replace("QUIET", "22 // 11"))
    assert "the log holds no event" in tspec(*command, cwd=folder).stdout

    always = "rule asked { then expect Ask }"
    lost = driver.replace("n):", "n):\n        self.n = n").replace('")]', '")] * (self.n != 2)')
    for rules, text in [(always, driver.replace("QUIET", "2")), ("", lost.replace("QUIET", "0"))]:
        project(COUNT + spec.replace("WANTED", "3") + rules, text)
        assert "undecided: 1 unjudged log" in tspec(*command, cwd=folder, status=3).stderr
        tspec(*command, "--allow=untriggered", cwd=folder)


def test_a_result_outside_its_type_fails_a_check_that_it_would_meet(project, results, run):
    spec = """
        action ask(n: 1..=5) -> (double: 2..=10)
        suite "S" { test "small" { call ask(n: 2) expect double < 5 } }
    """
    driver = "from interface import AskOutputs\nclass Driver:\n    def tear_down(self): pass\n"
    folder = project(spec, driver + "    def ask(self, n): return AskOutputs(-32768)\n")
    [test] = results(folder, "--driver", SERVE, status=1)
    assert test["outcome"] == "failed" and "double in 2..=10" in test["message"]
    assert "-32768 >= 2" in run(sys.executable, "-m", "pytest", cwd=folder, status=1).stdout
