"""The battery manager in C. Each version is a shared library, so the tests are built only once."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from faults.scores import FOLDER, SEEDS, Peer, Suite, digest, generate, kept, long_run
from measure import ROOT, Command, data

EXAMPLE = ROOT / "examples/battery"
HERE = Path(__file__).parent
#: The least that the walk runs for with each seed.
STEPS = 200_000


def compile_c(*arguments: str | Path) -> None:
    subprocess.run(["cc", "-std=c99", f"-I{EXAMPLE}", *arguments], check=True)


def built(source: str) -> Path:
    """The folder with a `libbms.so` of this source."""
    folder = FOLDER / "kept" / f"bms-{digest(source, EXAMPLE / 'bms.h')}"
    if not (folder / "libbms.so").exists():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "bms.c").write_text(source)
        compile_c("-w", "-shared", "-fPIC", folder / "bms.c", "-o", folder / "libbms.so")
    return folder


class Battery:
    def __init__(self, spec: Path = EXAMPLE / "battery.tspec") -> None:
        self._spec = spec
        self._source = (EXAMPLE / "bms.c").read_text()

    @cached_property
    def _faulty(self) -> dict[str, Path]:
        lines = (data() / "faults/battery/faults.jsonl").read_text().splitlines()
        faults = [json.loads(line) for line in lines]
        assert all(fault["old"] in self._source for fault in faults), "bms.c has changed"
        return {it["name"]: built(self._source.replace(it["old"], it["new"], 1)) for it in faults}

    def faults(self) -> list[str]:
        return list(self._faulty)

    def suite(self, flags: Sequence[str]) -> Suite:
        folder, right = FOLDER / "battery", built(self._source)
        seconds = generate(self._spec, "c", folder, flags)
        shutil.copy(EXAMPLE / "driver.c", folder)
        sources = [*sorted(folder.glob("*.c")), HERE / "count.c"]
        counting = "-Wl,--wrap=driver_init,--wrap=driver_step"
        program = folder / "tests"
        compile_c(f"-I{folder}", *sources, counting, f"-L{right}", "-lbms", "-lm", "-o", program)

        def run(version: Path) -> subprocess.CompletedProcess[str]:
            environment = {**os.environ, "LD_LIBRARY_PATH": str(version)}
            return subprocess.run(
                [program], env=environment, capture_output=True, text=True, timeout=60
            )

        passed = run(right)
        if passed.returncode != 0:
            sys.exit(f"the suite fails on the right bms.c:\n{passed.stdout}")
        tests = len(re.findall(r"^ok ", passed.stdout, re.MULTILINE))
        caught = (name for name, version in self._faulty.items() if run(version).returncode != 0)
        return Suite(tests, int(passed.stderr), seconds, frozenset(caught))

    def peers(self, steps: int) -> dict[str, Peer]:
        steps = long_run(STEPS, steps)
        versions = [built(self._source), *self._faulty.values()]

        def walk(seed: int) -> dict[str, int]:
            command: Command = [FOLDER / "walk", str(seed), str(steps)]
            command = [*command, *(version / "libbms.so" for version in versions)]
            firsts = map(int, subprocess.check_output(command).split())
            return {name: at for name, at in zip(self._faulty, firsts, strict=True) if at > 0}

        def walks() -> Peer:
            compile_c("-O2", HERE / "walk.c", "-ldl", "-lm", "-o", FOLDER / "walk")
            return Peer([walk(seed) for seed in SEEDS])

        names = [*self._faulty, *(version.name for version in versions)]
        key = digest(HERE / "walk.c", steps, len(SEEDS), *names)
        return {"Random walk": kept("battery-peers", key, walks)}

    def witness(self, fault: str, steps: int) -> str | None:
        return None
