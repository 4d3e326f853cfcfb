"""Machines: exploration beside Spin and stateright, tours beside GraphWalker, and the searches.

Name the parts to run (`exploration`, `tenfold`, `commit`, `cores`, `tours`, `criteria`,
`searches`, `wide`), or none for all. Spin and gcc must be on the path; stateright and GraphWalker
are built with cargo on first use.
"""

import json
import os
import random
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from measure import ROOT, TSPEC, WORK, Command, Measurement, data, measure, table

#: How many sequence numbers the window has, and how many configurations for each.
SEQUENCE = 64
CONFIGURATIONS = 85_664
WINDOW = ROOT / "tests/specs/window.tspec"
TWO_PHASE = ROOT / "tests/specs/two_phase.tspec"
#: The configurations of two-phase commit, by the number of managers.
COMMITS = {8: 1_745_408, 9: 10_340_352}
BATTERY = ROOT / "examples/battery/battery.tspec"
SEARCHES = ("optimal", "moth-flame", "firefly", "ant-colony")


def succeed(command: Command, runs: int = 3, cwd: Path | None = None) -> Measurement:
    run = measure(command, runs=runs, cwd=cwd)
    if run.status != 0:
        sys.exit(f"{command} failed:\n{run.stderr}")
    return run


def spin(sequence: int) -> Measurement:
    """The search alone, without generating and compiling the verifier."""
    if shutil.which("spin") is None:
        sys.exit("this benchmark needs Spin: apt-get install spin")
    count = sequence * CONFIGURATIONS
    flags = ["-O2", "-DSAFETY", "-DNOREDUCE", "-DNOFAIR", "-DNOBOUNDCHECK", "-DBFS"]
    shutil.copy(ROOT / "benches/window.pml", WORK)
    succeed(["spin", f"-DSEQ={sequence}", "-o2", "-a", "window.pml"], 1, WORK)
    succeed(["gcc", *flags, "-DMEMLIM=8000", "pan.c", "-o", "pan"], 1, WORK)
    run = succeed([WORK / "pan", f"-w{count.bit_length()}"], 2 if sequence == SEQUENCE else 1, WORK)
    stored = re.search(r"(\S+) states, stored", run.stdout)
    assert stored and float(stored[1]) == count, run.stdout
    return run


def check(
    sequence: int, *flags: str, declared: str | None = None, runs: int = 3, jobs: int = 1
) -> Measurement:
    """A wider `declared` type for `seq` gives the same configurations, in more bits."""
    text = WINDOW.read_text().replace(f"% {SEQUENCE}", f"% {sequence}")
    spec, count = WORK / "window.tspec", sequence * CONFIGURATIONS
    spec.write_text(text.replace("seq: 0..=63", f"seq: {declared or f'0..={sequence - 1}'}"))
    limit = ["--limit", f"configurations={count}"]
    run = succeed([TSPEC, "check", spec, "--jobs", str(jobs), *limit, *flags], runs)
    assert f"{count:,} configurations" in run.stderr, run.stderr
    return run


def exploration() -> None:
    beside_peer(
        {
            "Spin": spin(SEQUENCE),
            "tspec": check(SEQUENCE),
            "tspec, interpreter": check(SEQUENCE, "--engine", "interpreter", runs=1),
            "tspec, widened to 50 bits": check(SEQUENCE, declared="0..=4294967295"),
            "tspec, widened to two words": check(SEQUENCE, declared="Int"),
        }
    )


def tenfold() -> None:
    """The window with ten times the sequence numbers, and so ten times the configurations."""
    sequence = 10 * SEQUENCE
    beside_peer(
        {
            "Spin": spin(sequence),
            "tspec": check(sequence),
            "tspec, widened to 50 bits": check(sequence, declared="0..=4294967295", runs=1),
        }
    )


def install(crate: str, program: str, *flags: str) -> Path:
    peer = WORK / program / "bin" / program
    if not peer.exists():
        subprocess.run(["cargo", "install", crate, *flags, "--root", peer.parents[1]], check=True)
    return peer


def two_phase(managers: int, jobs: int = 1, runs: int = 5) -> Measurement:
    spec = WORK / "two_phase.tspec"
    spec.write_text(TWO_PHASE.read_text().replace("MANAGERS = 8", f"MANAGERS = {managers}"))
    run = succeed(
        [TSPEC, "check", spec, "--jobs", str(jobs), "--limit=configurations=99000000"], runs
    )
    assert f"{COMMITS[managers]:,} configurations" in run.stderr, run.stderr
    return run


def commit() -> None:
    """Two-phase commit. stateright starts a thread for each core that it may use."""
    peer = install("stateright@0.31.0", "2pc", "--example", "2pc")
    core = str(min(os.sched_getaffinity(0)))
    for managers, runs in [(8, 3), (9, 1)]:
        theirs = succeed(["taskset", "--cpu-list", core, peer, "check", str(managers)], runs)
        assert f"unique={COMMITS[managers]}," in theirs.stdout, theirs.stdout
        beside_peer({"stateright": theirs, f"tspec, {managers} managers": two_phase(managers)})


def cores() -> None:
    searches: dict[str, Callable[[int], Measurement]] = {
        "Two-phase commit, 8 managers": lambda jobs: two_phase(8, jobs),
        "Two-phase commit, 9 managers": lambda jobs: two_phase(9, jobs),
        "The window": lambda jobs: check(SEQUENCE, jobs=jobs),
        "The window in two words": lambda jobs: check(SEQUENCE, declared="Int", jobs=jobs),
    }
    rows = []
    for name, search in searches.items():
        one, two = (search(jobs).elapsed for jobs in (1, 2))
        rows.append([name, f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}"])
    table(["Search", "Elapsed seconds on one thread", "On two", "Gain"], rows)


def beside_peer(runs: dict[str, Measurement]) -> None:
    """The peer's run comes first."""
    rival, peer = next(iter(runs.items()))
    rows = [
        [
            name,
            f"{run.seconds:.2f}",
            f"{peer.seconds / run.seconds:.1f}",
            f"{run.megabytes:.0f}",
            f"{run.megabytes / peer.megabytes:.0%}",
        ]
        for name, run in runs.items()
    ]
    table(["Search", "CPU seconds", f"Times {rival}'s speed", "MB", f"Of {rival}'s memory"], rows)


def generate(path: Path, *flags: str) -> tuple[Measurement, Any]:
    run = succeed([TSPEC, "gen", path, "--emit", "json", "--jobs", "1", *flags])
    return run, json.loads(run.stdout)["suites"][0]


def size(suite: Any) -> str:
    return f"{len(suite['tests']):,}/{sum(len(test['steps']) for test in suite['tests']):,}"


def graphwalker_model(suite: Any) -> Path:
    """The graph that a suite covers, as GraphWalker's JSON."""
    steps = [step for test in suite["tests"] for step in test["steps"]]
    edges = sorted({(step["from"], step["action"], step["to"]) for step in steps})
    states = sorted({edge[0] for edge in edges} | {edge[2] for edge in edges})
    model = {
        "name": suite["name"],
        "id": "model",
        "startElementId": steps[0]["from"],
        "vertices": [{"id": state, "name": f"v_{state}"} for state in states],
        "edges": [
            {"id": f"e{n}", "name": f"e_{n}", "sourceVertexId": source, "targetVertexId": target}
            for n, (source, _, target) in enumerate(edges)
        ],
    }
    path = WORK / "graphwalker.json"
    path.write_text(json.dumps({"models": [model]}))
    return path


def random_mealy(states: int, inputs: int) -> Path:
    """Its first input goes round all the states, so that GraphWalker accepts it."""
    draw = random.Random(1).randrange
    lines = ["digraph g {", '__start0 [label="" shape="none"];', "__start0 -> s0;"]
    for state in range(states):
        targets = [(state + 1) % states, *(draw(states) for _ in range(1, inputs))]
        lines += [
            f's{state} -> s{to} [label="i{n} / o{draw(20)}"];' for n, to in enumerate(targets)
        ]
    path = WORK / f"random_{states}x{inputs}.dot"
    path.write_text("\n".join([*lines, "}"]))
    return path


def tours() -> None:
    peer = install("graphwalker@1.0.4", "graphwalker", "--locked")
    rows = []
    names = ("mqtt_mosquitto", "rhapsody_model3", "tcp_server_ubuntu_trans", "asml_m167")
    learned = [data() / f"machines/mealy/{name}.dot" for name in names]
    # As many states and inputs as `rhapsody_model3`, and then ten times the states.
    for path in [*learned, random_mealy(58, 22), random_mealy(580, 22)]:
        own, suite = generate(path, "--cover", "transitions")
        model = graphwalker_model(suite)
        run = measure([peer, "offline", "-m", model, "new_york_street_sweeper()"], runs=3)
        steps = len(re.findall(r'"currentElementName": ?"e_', run.stdout))
        theirs = [f"1/{steps:,}", f"{run.seconds:.3f}"] if run.status == 0 else ["refused", ""]
        goals = suite["coverage"]["goals"]
        rows.append([f"`{path.stem}`", f"{goals:,}", size(suite), f"{own.seconds:.3f}", *theirs])
    header = ["Machine", "Transitions", "tspec", "CPU seconds", "GraphWalker", "CPU seconds"]
    table(header, rows)


def criteria() -> None:
    rows = []
    for criterion in ("states", "transitions", "pairs", "paths", "conformance"):
        run, suite = generate(data() / "machines/mealy/mqtt_mosquitto.dot", "--cover", criterion)
        goals = f"{suite['coverage']['covered']:,} of {suite['coverage']['goals']:,}"
        rows.append([f"`{criterion}`", goals, size(suite), f"{run.seconds:.3f}"])
    table(["Criterion", "Goals covered", "Tests/steps", "CPU seconds"], rows)


def searches() -> None:
    rows = []
    for name in ("stack", "braille", "microwave", "atm"):
        path = data() / f"machines/paper/{name}.dot"
        suites = [generate(path, "--cover", "transitions", "--search", it)[1] for it in SEARCHES]
        rows.append([name, *(f"{size(suite)} ({suite['redundancy']:.0%})" for suite in suites)])
    table(["Graph", *(f"`{search}`" for search in SEARCHES)], rows)


def code(spec: Path, language: str, *flags: str) -> tuple[list[str], int]:
    """The cells for one generation, and the bytes of its tests. An error is a result too."""
    folder = WORK / "wide"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    run = measure([TSPEC, "gen", spec, "--emit", language, "-o", folder, "--jobs", "1", *flags])
    summary = r"^\S.*: ([\d,]+) tests?, ([\d,]+) steps?, ([\d,]+) of ([\d,]+) "
    suites = [[int(n.replace(",", "")) for n in it] for it in re.findall(summary, run.stderr, re.M)]
    if run.status in (0, 3) and suites:
        tests, steps, covered, goals = map(sum, zip(*suites, strict=True))
        note = ", some open" if run.status == 3 else ""
        cells = [f"{covered:,} of {goals:,}{note}", f"{tests:,}/{steps:,}"]
    else:
        cells = [run.stderr.partition("\n")[0] or f"status {run.status}", ""]
    written = sum(path.stat().st_size for path in folder.glob("test_*"))
    return [*cells, f"{run.seconds:.2f}", f"{run.megabytes:.0f}"], written


def slow_battery() -> Path:
    """Each `lasted`, and the counter of heat, takes ten times as many cycles."""
    text, timers = re.subn(r"(lasted\((?:[^()]|\(\w*\))*, \d+)\)", r"\g<1>0)", BATTERY.read_text())
    text, limits = re.subn(r"(heat: 0\.\.=|\+ 1, |heat == )20\b", r"\g<1>200", text)
    assert (timers, limits) == (4, 3), "the battery's timers have changed"
    spec = WORK / "battery.tspec"
    spec.write_text(text)
    return spec


def wide() -> None:
    """Machines with too many configurations to list. Each should take 5 s and 500 MB at most."""
    header = ["Goals covered", "Tests/steps", "CPU seconds", "MB"]
    rows = [
        [f"`{spec.stem}`", *code(spec, "pytest", "--cover", "transitions,mcdc")[0]]
        for spec in sorted((ROOT / "tests/specs/wide").glob("*.tspec"))
    ]
    table(["Machine", *header], rows)
    rows = []
    for timers, spec in {"As written": BATTERY, "Ten times as long": slow_battery()}.items():
        cells, written = code(spec, "c")
        rows.append([timers, *cells, f"{written:,}"])
    table(["The battery's timers", *header, "Bytes of C tests"], rows)


PARTS: dict[str, Callable[[], None]] = {
    "exploration": exploration,
    "tenfold": tenfold,
    "commit": commit,
    "cores": cores,
    "tours": tours,
    "criteria": criteria,
    "searches": searches,
    "wide": wide,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
