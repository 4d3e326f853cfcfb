"""Strength: the seeded faults that tspec's suites catch in real code, beside its peers.

Name the parts to run, or none for all. TSPEC_FLAGS holds further flags for the default suite,
as in `TSPEC_FLAGS='--seed 1'`.
"""

import argparse
import os
import shlex
from collections.abc import Callable
from dataclasses import dataclass

from faults import libraries
from faults.battery import Battery
from faults.python import PythonSystem
from faults.scores import Peer, Suite, System
from measure import table
from strength_mealy import mealy

SYSTEMS: dict[str, Callable[[], System]] = {
    "cache": lambda: PythonSystem(libraries.CACHE),
    "battery": Battery,
    "bidict": lambda: PythonSystem(libraries.BIDICT),
    "pqdict": lambda: PythonSystem(libraries.PQDICT),
    "pybreaker": lambda: PythonSystem(libraries.PYBREAKER),
    "sortedcontainers": lambda: PythonSystem(libraries.SORTEDCONTAINERS),
    "pygtrie": lambda: PythonSystem(libraries.PYGTRIE),
}
#: Parts that print tables of their own.
OTHER_PARTS: dict[str, Callable[[], None]] = {"mealy": mealy}

PEERS = ("Hypothesis", "Random walk")
HEADER = ["System", "Faults", "Any method", "tspec", "Tests/steps", "CPU seconds"]
HEADER += ["`--cover transitions`", *PEERS]


@dataclass(frozen=True)
class Score:
    system: System
    default: Suite
    transitions: Suite | None
    peers: dict[str, Peer]

    def catchable(self) -> set[str]:
        suites = [suite.caught for suite in (self.default, self.transitions) if suite]
        return set().union(*suites, *(peer.ever() for peer in self.peers.values()))

    def cells(self) -> list[object]:
        suite, least, catchable = self.default, self.transitions, len(self.catchable())
        return [
            len(self.system.faults()),
            catchable,
            f"{len(suite.caught)} ({len(suite.caught) / catchable:.1%})",
            f"{suite.tests:,}/{suite.steps:,}",
            f"{suite.seconds:.1f}",
            f"{len(least.caught)} in {least.steps:,} steps" if least else "",
            *(self.peers[it].within(suite.steps) if it in self.peers else "" for it in PEERS),
        ]

    def list_missed(self, name: str) -> None:
        catchable = self.catchable()
        missed = [fault for fault in self.system.faults() if fault not in self.default.caught]
        for fault in missed:
            if fault not in catchable:
                print(f"{name}, missed by all: {fault}")
        for fault in missed:
            if fault in catchable:
                print(f"{name}, missed: {fault}")
                if calls := self.system.witness(fault, self.default.steps):
                    print(f"    caught by {calls}")
        print()


def score(system: System, is_quick: bool) -> Score:
    transitions = None if is_quick else system.suite(["--cover", "transitions"])
    default = system.suite(shlex.split(os.environ.get("TSPEC_FLAGS", "")))
    return Score(system, default, transitions, system.peers(default.steps))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join([*SYSTEMS, *OTHER_PARTS]))
    parser.add_argument("--missed", action="store_true", help="list what the default suite misses")
    parser.add_argument("--quick", action="store_true", help="leave out `--cover transitions`")
    options = parser.parse_args()
    parts = options.parts or [*SYSTEMS, *OTHER_PARTS]
    if unknown := [part for part in parts if part not in SYSTEMS and part not in OTHER_PARTS]:
        parser.error(f"there is no part `{unknown[0]}`; see --help")

    scores = {part: score(SYSTEMS[part](), options.quick) for part in parts if part in SYSTEMS}
    if options.missed:
        for name, it in scores.items():
            it.list_missed(name)
    if scores:
        table(HEADER, [[name, *it.cells()] for name, it in scores.items()])
    for part in parts:
        if part in OTHER_PARTS:
            OTHER_PARTS[part]()


if __name__ == "__main__":
    main()
