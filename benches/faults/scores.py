"""What a method catches, and how a suite is generated and slow results are kept."""

import hashlib
import pickle
import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median_low
from typing import Protocol, TypeVar

from measure import TSPEC, WORK, measure

Result = TypeVar("Result")
FOLDER = WORK / "strength"
SEEDS = range(5)


@dataclass(frozen=True)
class Suite:
    """A generated suite, which passes on the right system."""

    tests: int
    steps: int
    """The actions and waits that reach the driver."""
    seconds: float
    """CPU time of its generation."""
    caught: frozenset[str]


@dataclass(frozen=True)
class Peer:
    """For each seed, the step at which a peer first catches each fault that it does catch."""

    seeds: Sequence[dict[str, int]]

    def within(self, steps: int) -> int:
        return median_low(sum(at <= steps for at in seed.values()) for seed in self.seeds)

    def ever(self) -> set[str]:
        return {fault for seed in self.seeds for fault in seed}


class System(Protocol):
    """A real system with its faults. `suite` is called before the other methods."""

    def suite(self, flags: Sequence[str]) -> Suite: ...

    def faults(self) -> list[str]: ...

    def peers(self, steps: int) -> dict[str, Peer]:
        """Each has run for at least so many steps."""

    def witness(self, fault: str, steps: int) -> str | None:
        """A few calls that show a fault, if the peers' runs give them."""


def generate(spec: Path, language: str, folder: Path, flags: Sequence[str]) -> float:
    """Fill a folder afresh, so that no lock file keeps older tests, and give the CPU seconds."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    run = measure([TSPEC, "gen", spec, "--emit", language, "-o", folder, *flags])
    if run.status == 3:
        print(f"{spec.name}: {run.stderr.splitlines()[-1]}", file=sys.stderr)
    elif run.status != 0:
        sys.exit(f"{spec} gives no suite:\n{run.stderr}")
    return run.seconds


def long_run(least: int, steps: int) -> int:
    """Doubles, so that suites of like lengths share the peers' kept results."""
    return least if least >= steps else long_run(2 * least, steps)


def digest(*sources: Path | str | int) -> str:
    contents = [it.read_text() if isinstance(it, Path) else it for it in sources]
    return hashlib.sha256(repr(contents).encode()).hexdigest()[:16]


def kept(name: str, key: str, compute: Callable[[], Result]) -> Result:
    """Compute a result once for each key, which must cover all that it depends on."""
    path = FOLDER / "kept" / f"{name}-{key}.pickle"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        partial.write_bytes(pickle.dumps(compute()))
        partial.replace(path)
    result: Result = pickle.loads(path.read_bytes())
    return result
