"""`follow` beside rules, and `--explore` beside Hypothesis. See docs/benchmarks/following.md."""

import json
import math
import os
import random
import runpy
import shlex
import subprocess
import sys
from collections.abc import Callable
from importlib.metadata import distribution
from pathlib import Path
from statistics import median

from faults import libraries, mutants
from faults.python import PythonSystem
from faults.scores import FOLDER as STRENGTH
from faults.scores import SEEDS
from logs import in_turns, validate
from measure import ROOT, TSPEC, WORK, Command, data, measure, table

FOLDER = WORK / "following"
BAG = ROOT / "tests/specs/bag.tspec"
CACHE = libraries.CACHE
CALLS, KEYS = 2_000_000, 10_000
#: Each method gets so many calls for each seed.
STEPS = 20_000
EVENTS = """
log Trace {
    time ts in ms
    event Add(key: String, argument: Int) when command == "sadd"
    event Pop(key: String, reply: Int?) when command == "spop"
}
"""
KEYED_RULE = """
rule added_first {
    when p: Pop where has(p.reply)
    then expect earlier a: Add where a.key == p.key and a.argument == p.reply
}
"""
#: It remembers nothing, so it costs little more than reading the file.
BARE_RULE = 'rule in_range { when a: Add then check a.argument >= 1 and a.key != "" }'


def trace(calls: int, keys: int, suffix: str) -> Path:
    """What a sound server logs of calls that are drawn uniformly."""
    path = FOLDER / f"bag-{calls}-{keys}{suffix}"
    if not path.exists():
        chance, fields = random.Random(1), ["ts", "key", "command", "argument", "reply"]
        bags: list[set[int]] = [set() for _ in range(keys)]
        lines = [",".join(fields)] if suffix == ".csv" else []
        for time in range(calls):
            key, member = chance.randrange(keys), chance.choice([1, 2, 3, 4, None, None, None])
            if member is not None:
                reply: int | None = int(member not in bags[key])
                bags[key].add(member)
            elif reply := chance.choice(sorted(bags[key]) or [None]):
                bags[key].remove(reply)
            record = [time, f"user:{key}", "sadd" if member else "spop", member, reply]
            cells = ["" if cell is None else str(cell) for cell in record]
            whole = json.dumps(dict(zip(fields, record, strict=True)))
            lines.append(",".join(cells) if suffix == ".csv" else whole)
        path.write_text("\n".join([*lines, ""]))
    return path


def beside_rules() -> None:
    specs, rows = [BAG, FOLDER / "keyed.tspec", FOLDER / "bare.tspec"], []
    specs[1].write_text(EVENTS + KEYED_RULE)
    specs[2].write_text(EVENTS + BARE_RULE)
    sizes = [(CALLS, KEYS, ".csv"), (CALLS, KEYS, ".jsonl")]
    for calls, keys, suffix in [*sizes, (CALLS // 4, KEYS, ".csv"), (CALLS, 50 * KEYS, ".csv")]:
        log = trace(calls, keys, suffix)
        runs = in_turns([validate(spec, log, "--emit", "json") for spec in specs], 3)
        assert json.loads(runs[0].stdout)["rules"][0]["passed"] == calls, runs[0]
        assert all(run.status == 0 for run in runs), runs
        costs = [f"{run.seconds:.2f} s, {run.megabytes:.0f} MB" for run in runs]
        shares = [f"{peer.seconds / runs[0].seconds:.2f}" for peer in runs[1:]]
        name = "CSV" if suffix == ".csv" else "JSON Lines"
        rows.append([name, f"{calls:,}", f"{keys:,}", *costs, *shares])
    header = ["Log", "Calls", "Keys", "`follow`", "The keyed rule", "The bare rule"]
    table([*header, "Share of the keyed rule's speed", "Of the bare rule's"], rows)


def serve(name: str) -> None:
    """The cache's generated driver, on the library with this fault."""
    sys.path.insert(0, str(STRENGTH / CACHE.name))
    root = Path(str(distribution(CACHE.package).locate_file("")))
    __import__(CACHE.package)
    faults = mutants.listed(root, f"{CACHE.package}/__init__.py", data() / str(CACHE.listed_faults))
    mutants.Functions(root).break_with(next(fault for fault in faults if fault.name == name))
    sys.argv = sys.argv[:1]
    runpy.run_module("serve", run_name="__main__")


def explore(steps: int, *flags: str) -> Command:
    return [
        TSPEC,
        "run",
        CACHE.spec,
        "--explore",
        str(steps),
        "--shrink",
        "0",
        "--emit",
        "json",
        *flags,
    ]


def first_catch(fault: str, seed: int) -> float:
    driver = shlex.join([sys.executable, __file__, "--serve", fault])
    [found] = json.loads(measure(explore(STEPS, "--seed", str(seed), "--driver", driver)).stdout)[
        "explorations"
    ]
    assert found["outcome"] in ("passed", "failed", "error"), found
    return math.inf if found["outcome"] == "passed" else int(found["steps"])


def beside_hypothesis() -> None:
    system = PythonSystem(CACHE)
    system.suite([])
    peer = system.peers(STEPS)["Hypothesis"]
    medians = {
        fault: [
            median(first_catch(fault, seed) for seed in SEEDS),
            median(seed.get(fault, math.inf) for seed in peer.seeds),
        ]
        for fault in system.faults()
    }

    def spell(calls: float) -> str:
        return f"over {STEPS:,}" if calls > STEPS else f"{calls:,.0f}"

    table(
        ["Fault", "`--explore`", "Hypothesis"],
        [[it, *map(spell, own)] for it, own in medians.items()],
    )
    # A fault that a method misses counts as caught at its last call.
    columns = [[min(calls, STEPS) for calls in it] for it in zip(*medians.values(), strict=True)]
    summaries: dict[str, Callable[[list[float]], float]] = {
        "The median fault": median,
        "The hardest fault": max,
        "All, summed": sum,
    }
    rows = [
        [name, *(f"{of(it):,.0f}" for it in columns), f"{of(columns[0]) / of(columns[1]):.2f}"]
        for name, of in summaries.items()
    ]
    table(["Calls to catch", "`--explore`", "Hypothesis", "Share"], rows)


def beside_the_driver() -> None:
    """Over TCP, so that each process's CPU time is its own."""
    PythonSystem(CACHE).suite([])
    rows = []
    for steps in (1_000, STEPS):
        command = [sys.executable, "serve.py", "--listen", "127.0.0.1:0"]
        server = subprocess.Popen(
            command, cwd=STRENGTH / CACHE.name, stderr=subprocess.PIPE, text=True
        )
        assert server.stderr is not None
        ours = measure(explore(steps, "--connect", server.stderr.readline().split()[-1]))
        server.terminate()
        usage = os.wait4(server.pid, 0)[2]
        assert ours.status == 0, ours
        times = [ours.seconds, usage.ru_utime + usage.ru_stime, ours.elapsed - ours.seconds]
        rows.append(
            [
                f"{steps:,}",
                *(f"{it / steps * 1e6:.0f} µs" for it in times),
                f"{times[0] / times[1]:.2f}",
            ]
        )
    table(
        ["Steps", "tspec's CPU a step", "The driver's CPU", "Waiting for it", "Ratio of CPU"], rows
    )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--serve"]:
        serve(sys.argv[2])
        sys.exit()
    FOLDER.mkdir(parents=True, exist_ok=True)
    parts = {"rules": beside_rules, "hypothesis": beside_hypothesis, "driver": beside_the_driver}
    for part in sys.argv[1:] or parts:
        parts[part]()
