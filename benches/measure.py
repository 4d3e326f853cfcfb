"""What the benchmarks share: where things are, and how a whole process is measured."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TSPEC = (ROOT / os.environ.get("TSPEC_BIN", "target/release/tspec")).resolve()
#: Holds peers and generated inputs between runs.
WORK = Path(os.environ.get("TSPEC_TOOLS", ROOT / "target/tools")) / "benches"

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Measurement:
    """One run of a process."""

    seconds: float
    """CPU time, user and system."""
    elapsed: float
    """Seconds by the clock."""
    megabytes: float
    """Peak resident memory."""
    status: int
    stdout: str
    stderr: str


def data() -> Path:
    """The folder of reference data."""
    if "TSPEC_DATA" not in os.environ:
        sys.exit("this benchmark needs the reference data: set TSPEC_DATA")
    return (ROOT / os.environ["TSPEC_DATA"]).resolve()


def measure(command: Command, *, runs: int = 1, cwd: Path | None = None) -> Measurement:
    """The fastest of several runs."""
    return min((_once(command, cwd) for _ in range(runs)), key=lambda run: run.seconds)


def _once(command: Command, cwd: Path | None) -> Measurement:
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=cwd, stdout=stdout, stderr=stderr)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        stdout.seek(0)
        stderr.seek(0)
        return Measurement(
            seconds=usage.ru_utime + usage.ru_stime,
            elapsed=time.perf_counter() - start,
            megabytes=usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10),
            status=process.returncode,
            stdout=stdout.read().decode(errors="replace"),
            stderr=stderr.read().decode(errors="replace"),
        )


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print a Markdown table, as the pages in docs/benchmarks hold them."""
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
