"""A BLF file with a DBC, beside python-can with cantools. See docs/benchmarks/recordings.md."""

import json
import subprocess
import sys

from logs import PEERS, in_turns, validate
from measure import WORK, Command, table

FRAMES = 2_000_000
RUNS = 2


def beside_cantools(frames: int = FRAMES, runs: int = RUNS) -> None:
    folder = WORK / "recordings" / str(frames)
    script: Command = [sys.executable, PEERS / "bus.py"]
    if not (folder / "written").exists():
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run([*script, "write", folder, str(frames)], check=True)
        (folder / "written").touch()
    command = validate(folder / "bus.tspec", folder / "bus.blf", "--emit", "json")
    ours, peer = in_turns([command, [*script, "judge", folder]], runs)
    verdicts = json.loads(ours.stdout)
    failures = sum(rule["failed"] for rule in verdicts["rules"])
    assert (verdicts["records"], failures) == (frames, int(peer.stdout)), peer
    row = [
        f"{frames:,}",
        f"{failures:,}",
        f"{ours.seconds:.3f} s, {ours.megabytes:.0f} MB",
        f"{peer.seconds:.1f} s, {peer.megabytes:.0f} MB",
        f"{peer.seconds / ours.seconds:.0f}",
    ]
    table(["Frames", "Failures", "tspec", "python-can with cantools", "Times faster"], [row])


if __name__ == "__main__":
    beside_cantools(*map(int, sys.argv[1:]))
