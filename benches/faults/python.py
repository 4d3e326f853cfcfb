"""A Python library as a system of the benchmark. All that loads it does so in a fork."""

import shutil
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from importlib.metadata import distribution, version
from pathlib import Path
from types import FrameType
from typing import Any

from faults import mutants
from faults.generated import Trial
from faults.isolation import forked
from faults.libraries import Library
from faults.mutants import Fault, Functions
from faults.peers import PEERS
from faults.runs import Call, Recorder, Run, Subject
from faults.scores import FOLDER, SEEDS, Peer, Result, Suite, digest, generate, kept, long_run
from measure import data

#: The least that a peer runs for with each seed.
STEPS = 5_000

#: For each peer and seed.
Recordings = dict[str, list[list[Run]]]


class PythonSystem:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._folder = FOLDER / library.name
        self._root = Path(str(distribution(library.package).locate_file("")))

    def suite(self, flags: Sequence[str]) -> Suite:
        seconds = generate(self._library.spec, "pytest", self._folder, flags)
        shutil.copy(self._library.driver, self._folder)
        return forked(self._try_suite, self._faults, seconds)

    def faults(self) -> list[str]:
        return [fault.name for fault in self._faults]

    def peers(self, steps: int) -> dict[str, Peer]:
        steps = long_run(STEPS, steps)
        return self._kept(f"peers-{steps}", lambda: self._try_peers(steps), repr(self._faults))

    def witness(self, fault: str, steps: int) -> str | None:
        steps = long_run(STEPS, steps)
        witnesses = self._kept(
            f"witnesses-{steps}", lambda: self._witnesses(steps), repr(self._faults)
        )
        return witnesses.get(fault)

    def _kept(self, name: str, compute: Callable[[], Result], *more: str) -> Result:
        return kept(
            f"{self._library.name}-{name}", digest(self._key, *more), lambda: forked(compute)
        )

    @cached_property
    def _key(self) -> str:
        modules = ("libraries", "mutants", "peers", "python", "runs")
        sources = [Path(__file__).with_name(f"{module}.py") for module in modules]
        versions = map(version, [self._library.package, "hypothesis"])
        return digest(*sources, *versions, self._library.spec, self._library.driver, len(SEEDS))

    @cached_property
    def _subject(self) -> Subject:
        return Subject(self._library, self._folder)

    @cached_property
    def _faults(self) -> list[Fault]:
        if self._library.listed_faults is None:
            return self._kept("faults", lambda: mutants.by_rule(self._root, self._lines_used()))
        path, file = data() / self._library.listed_faults, f"{self._library.package}/__init__.py"
        return self._kept("faults", lambda: mutants.listed(self._root, file, path), digest(path))

    def _recordings(self, steps: int) -> Recordings:
        def record() -> Recordings:
            subject = self._subject
            return {
                name: [it(subject, seed, steps) for seed in SEEDS] for name, it in PEERS.items()
            }

        return self._kept(f"runs-{steps}", record)

    def _runs(self, steps: int) -> list[Run]:
        return [run for peer in self._recordings(steps).values() for seed in peer for run in seed]

    def _lines_used(self) -> dict[str, set[int]]:
        subject, runs = self._subject, self._runs(STEPS)
        library = str(self._root / self._library.package)
        lines: dict[str, set[int]] = defaultdict(set)

        def trace(frame: FrameType, event: str, argument: object) -> Any:
            if not frame.f_code.co_filename.startswith(library):
                return None
            lines[frame.f_code.co_filename].add(frame.f_lineno)
            return trace

        sys.settrace(trace)
        assert subject.first_catch(runs) is None, "the right library does not repeat its answers"
        sys.settrace(None)
        return {str(Path(file).relative_to(self._root)): used for file, used in lines.items()}

    def _try_suite(self, faults: Sequence[Fault], seconds: float) -> Suite:
        subject = self._subject
        trial = Trial(subject, Functions(self._root), faults)
        trial.hold(self._folder)
        steps = sum(subject.steps(test.run) for test in trial.passed)
        return Suite(len(trial.passed), steps, seconds, frozenset(trial.caught))

    def _try_peers(self, steps: int) -> dict[str, Peer]:
        subject, recordings = self._subject, self._recordings(steps)
        functions = Functions(self._root)

        def catches(fault: Fault) -> dict[str, list[int | None]]:
            functions.break_with(fault)
            return {name: list(map(subject.first_catch, it)) for name, it in recordings.items()}

        peers = {name: Peer([{} for _ in SEEDS]) for name in PEERS}
        for fault in self._faults:
            for name, firsts in forked(catches, fault).items():
                for seed, step in zip(peers[name].seeds, firsts, strict=True):
                    if step is not None:
                        seed[fault.name] = step
        return peers

    def _witnesses(self, steps: int) -> dict[str, str | None]:
        subject, runs = self._subject, self._runs(steps)
        functions = Functions(self._root)
        caught = set().union(*(peer.ever() for peer in self.peers(steps).values()))
        return {
            fault.name: forked(_witness, subject, functions, fault, runs)
            for fault in self._faults
            if fault.name in caught
        }


def _witness(subject: Subject, functions: Functions, fault: Fault, runs: list[Run]) -> str | None:
    """The first run that shows a fault, less the steps that it can do without."""

    def failing(run: Run) -> list[Call] | None:
        functions.break_with(fault)
        made = subject.difference(run)
        functions.mend()
        actions = subject.library.actions
        return None if made is None else [call for call in run[:made] if call.method in actions]

    def still_failing(steps: list[Call]) -> list[Call] | None:
        run: Run = []
        recorder = Recorder(subject, run)
        is_offered = all(recorder.take_step(step.method, step.inputs) for step in steps)
        return failing(run) if is_offered else None

    steps = next((steps for steps in map(failing, runs) if steps is not None), None)
    if steps is None:
        return None
    for size in [2**power for power in reversed(range(len(steps).bit_length()))] + [2, 1]:
        at = 0
        while at + size < len(steps):
            shorter = still_failing(steps[:at] + steps[at + size :])
            steps, at = (steps, at + size) if shorter is None else (shorter, at)
    return " ".join(f"{it.method}({', '.join(map(repr, it.inputs.values()))})" for it in steps)
