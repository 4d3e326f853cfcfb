"""Runs a generated pytest folder on the right library, and then on each faulty one."""

import os
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pytest

from faults.isolation import Hang, allow, forked
from faults.mutants import Fault, Functions
from faults.runs import PATIENCE, Recorder, Run, Subject

UNUSED_PLUGINS = ("cacheprovider", "logging", "faulthandler", "unraisableexception")


@dataclass(frozen=True)
class Passed:
    """A test on the right library."""

    run: Run
    seconds: float


class Trial:
    """A pytest plugin, which takes over once the tests are collected."""

    def __init__(self, subject: Subject, functions: Functions, faults: Sequence[Fault]) -> None:
        self._subject, self._functions, self._faults = subject, functions, faults
        self._items: list[pytest.Item] = []
        self.passed: list[Passed] = []
        self.caught: set[str] = set()

    def hold(self, folder: Path) -> None:
        os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        flags = ["-qqq", "--capture=no", "--assert=plain", f"--rootdir={folder}"]
        flags += [f"-pno:{name}" for name in UNUSED_PLUGINS]
        if pytest.main([str(folder), *flags], [self]) != pytest.ExitCode.OK:
            sys.exit(f"run pytest in {folder} to see what is wrong")

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if session.testsfailed:
            raise session.Interrupted("the tests do not load")
        self._items = session.items
        self.passed = forked(self._pass_on_the_right_library)
        self.caught = {fault.name for fault in self._faults if forked(self._catches, fault)}
        return True

    def _pass_on_the_right_library(self) -> list[Passed]:
        passed = []
        run: Run = []
        vars(sys.modules["driver"])["Driver"] = lambda: Recorder(self._subject, run)
        for item in self._items:
            run, start = [], time.process_time()
            _run(item)
            passed.append(Passed(run, time.process_time() - start))
        return passed

    def _catches(self, fault: Fault) -> bool:
        self._functions.break_with(fault)
        for item, passed in zip(self._items, self.passed, strict=True):
            # A test that gets the same answers passes again, and its bare calls are much quicker.
            if self._subject.difference(passed.run) is None:
                continue
            try:
                allow(PATIENCE + 3 * passed.seconds)
                _run(item)
            except (Exception, Hang, pytest.fail.Exception):
                return True
            finally:
                allow(0)
        return False


def _run(item: pytest.Item) -> None:
    item.ihook.pytest_runtest_setup(item=item)
    # A test that checks nothing makes its calls, and is then skipped.
    with suppress(pytest.skip.Exception):
        item.runtest()
    item.ihook.pytest_runtest_teardown(item=item, nextitem=None)
