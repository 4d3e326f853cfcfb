"""Wrong targets in learned Mealy machines: `--cover faults` beside the Wp method.

What the suites catch is counted here, from the DOT files, without tspec.
"""

import csv
import json
import re
import statistics
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from measure import TSPEC, WORK, Measurement, data, measure, table

EDGE = re.compile(r'(?m)^\s*"?(\w+)"?\s*->\s*"?(\w+)"?\s*\[.*?label\s*=\s*"([^"/]*)/([^"]*)"')
#: Some labels are tables of HTML, with the input, a slash and the output in their cells.
CELLS = re.compile("<<table[^>]*><tr><td>|</td></tr></table>>")
SIZE = re.compile(r"([\d,]+) tests?, ([\d,]+) steps?")

#: A state and an input.
Key = tuple[str, str]


@dataclass(frozen=True)
class Mealy:
    initial: str
    #: The output and the target of each transition.
    table: dict[Key, tuple[str, str]]

    @staticmethod
    def read(path: Path, initial: str) -> "Mealy":
        dot = CELLS.sub('"', path.read_text()).replace("</td><td>", "")
        edges = EDGE.findall(dot)
        return Mealy(
            initial, {(at, call.strip()): (out.strip(), to) for at, to, call, out in edges}
        )

    def states(self) -> set[str]:
        return {self.initial, *(target for _, target in self.table.values())}

    def follow(self, key: Key, wrong: str, actual: str, right: Key) -> str | None:
        """Where the machine with a wrong target goes, or None if its output gives it away."""
        own = (actual, right[1])
        if own not in self.table:
            return actual
        output, target = self.table[own]
        if output != self.table[right][0]:
            return None
        return wrong if own == key else target

    def missed(self, tests: list[list[str]]) -> dict[Key, set[str]]:
        """For each transition, the wrong targets that pass every test."""
        states = self.states()
        left = {key: states - {target} for key, (_, target) in self.table.items()}
        for calls in tests:
            state, keys = self.initial, []
            for call in calls:
                keys.append((state, call))
                state = self.table[state, call][1]
            for key in set(keys):
                rest = keys[keys.index(key) + 1 :]
                left[key] = {wrong for wrong in left[key] if self.passes(key, wrong, rest)}
        return left

    def passes(self, key: Key, wrong: str, rest: list[Key]) -> bool:
        actual: str | None = wrong
        for right in rest:
            if actual is not None:
                actual = self.follow(key, wrong, actual, right)
        return actual is not None

    def can_catch(self, key: Key, wrong: str) -> bool:
        calls = defaultdict(list)
        for state, call in self.table:
            calls[state].append(call)
        pending = [(self.table[key][1], wrong)]
        seen = set(pending)
        while pending:
            state, actual = pending.pop()
            for call in calls[state]:
                after = self.follow(key, wrong, actual, (state, call))
                if after is None:
                    return True
                if (pair := (self.table[state, call][1], after)) not in seen:
                    seen.add(pair)
                    pending.append(pair)
        return False


@dataclass(frozen=True)
class Suite:
    tests: int
    steps: int
    run: Measurement

    @staticmethod
    def of(path: Path, criterion: str, form: str) -> "Suite":
        """Leaves the suite in a file, which `calls` reads if it is JSON."""
        flags = ["--cover", criterion, "--allow", "open", "--jobs", "1", "--emit", form]
        run = measure([TSPEC, "gen", path, *flags, "-o", WORK / f"mealy.{form}"])
        size = SIZE.search(run.stderr)
        if run.status != 0 or size is None:
            sys.exit(f"{path} failed:\n{run.stderr}")
        tests, steps = (int(number.replace(",", "")) for number in size.groups())
        return Suite(tests, steps, run)


def calls() -> list[list[str]]:
    """Each test's actions. A step is cut down as it is read, since a suite may have a million."""
    with (WORK / "mealy.json").open() as file:
        whole = json.load(file, object_hook=lambda it: it.get("action", it))
    (WORK / "mealy.json").unlink()
    return [test["steps"] for test in whole["suites"][0]["tests"]]


def mealy() -> None:
    """Prints a row for each machine. The largest is left out of the mean, and comes last."""
    folder = data() / "machines"
    with (folder / "optimum.tsv").open() as file:
        machines = [*csv.DictReader(file, delimiter="\t")]
    machines.sort(key=lambda machine: int(machine["transitions"]))
    rows: list[list[object]] = []
    ratios = []
    for each in machines:
        path = folder / each["file"]
        machine = Mealy.read(path, each["initial"])
        is_largest = each is machines[-1]
        # The Wp method runs past the limit on a suite's steps for the largest.
        wp = None if is_largest else Suite.of(path, "conformance", "csv")
        own = Suite.of(path, "faults", "json")
        missed = [(key, wrong) for key, left in machine.missed(calls()).items() for wrong in left]
        faults = len(machine.table) * (len(machine.states()) - 1)
        ratios += [own.steps / wp.steps] if wp else []
        catchable = "" if is_largest else sum(machine.can_catch(*fault) for fault in missed)
        rows.append(
            [
                path.stem,
                f"{faults:,}",
                f"{faults - len(missed):,}",
                catchable,
                f"{own.tests:,}/{own.steps:,}",
                f"{wp.tests:,}/{wp.steps:,}" if wp else "",
                f"{ratios[-1]:.2f}" if wp else "",
                f"{own.run.seconds:.1f}",
                f"{own.run.megabytes:,.0f}",
            ]
        )
    header = ["Machine", "Wrong targets", "Caught", "Catchable and missed", "Tests/steps"]
    table([*header, "`--cover conformance`", "Steps ratio", "CPU seconds", "MB"], rows)
    print(f"Geometric mean of the ratios: {statistics.geometric_mean(ratios):.2f}\n")


if __name__ == "__main__":
    mealy()
