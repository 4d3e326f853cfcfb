"""Machines: exploration beside Spin, tours beside GraphWalker, and the four searches.

Name the parts to run (`exploration`, `tours`, `searches`), or none for all. Spin and gcc must be
on the path; GraphWalker is built with cargo on first use.
"""

import json
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from measure import ROOT, TSPEC, WORK, Command, Measurement, data, measure, table

CONFIGURATIONS = 5_482_496
WINDOW = ROOT / "tests/specs/window.tspec"
SEARCHES = ("optimal", "moth-flame", "firefly", "ant-colony")


def succeed(command: Command, runs: int = 3, cwd: Path | None = None) -> Measurement:
    run = measure(command, runs=runs, cwd=cwd)
    if run.status != 0:
        sys.exit(f"{command} failed:\n{run.stderr}")
    return run


def spin() -> Measurement:
    """The search alone, without generating and compiling the verifier."""
    if shutil.which("spin") is None:
        sys.exit("this benchmark needs Spin: apt-get install spin")
    flags = ["-O2", "-DSAFETY", "-DNOREDUCE", "-DNOFAIR", "-DNOBOUNDCHECK", "-DBFS"]
    succeed(["spin", "-o2", "-a", shutil.copy(ROOT / "benches/window.pml", WORK)], 1, WORK)
    succeed(["gcc", *flags, "pan.c", "-o", "pan"], 1, WORK)
    run = succeed([WORK / "pan", "-w23"], 2, WORK)
    assert f"{CONFIGURATIONS} states, stored" in run.stdout, run.stdout
    return run


def check(spec: Path, *flags: str) -> Measurement:
    run = succeed([TSPEC, "check", spec, "--jobs", "1", *flags])
    assert f"{CONFIGURATIONS:,} configurations" in run.stderr, run.stderr
    return run


def widened(declared: str) -> Path:
    """The window with a wider type for `seq`: the same configurations, in more bits."""
    path = WORK / "widened.tspec"
    path.write_text(WINDOW.read_text().replace("seq: 0..=63", f"seq: {declared}"))
    return path


def exploration() -> None:
    peer = spin()
    runs = {
        "Spin": peer,
        "tspec": check(WINDOW),
        "tspec, interpreter": check(WINDOW, "--engine", "interpreter"),
        "tspec, widened to 50 bits": check(widened("0..=4294967295")),
        "tspec, widened to two words": check(widened("Int")),
    }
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
    table(["Search", "CPU seconds", "Times Spin's speed", "MB", "Of Spin's memory"], rows)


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


def tours() -> None:
    peer = WORK / "graphwalker/bin/graphwalker"
    if not peer.exists():
        install = ["cargo", "install", "graphwalker@1.0.4", "--locked", "--root"]
        subprocess.run([*install, peer.parents[1]], check=True)
    rows = []
    for name in ("mqtt_mosquitto", "rhapsody_model3", "tcp_server_ubuntu_trans", "asml_m167"):
        own, suite = generate(data() / f"machines/mealy/{name}.dot")
        model = graphwalker_model(suite)
        run = measure([peer, "offline", "-m", model, "new_york_street_sweeper()"], runs=3)
        steps = len(re.findall(r'"currentElementName": ?"e_', run.stdout))
        theirs = [f"1/{steps:,}", f"{run.seconds:.3f}"] if run.status == 0 else ["refused", ""]
        goals = suite["coverage"]["goals"]
        rows.append([f"`{name}`", f"{goals:,}", size(suite), f"{own.seconds:.3f}", *theirs])
    header = ["Machine", "Transitions", "tspec", "CPU seconds", "GraphWalker", "CPU seconds"]
    table(header, rows)


def searches() -> None:
    rows = []
    for name in ("stack", "braille", "microwave", "atm"):
        path = data() / f"machines/paper/{name}.dot"
        suites = [generate(path, "--search", search)[1] for search in SEARCHES]
        rows.append([name, *(f"{size(suite)} ({suite['redundancy']:.0%})" for suite in suites)])
    table(["Graph", *(f"`{search}`" for search in SEARCHES)], rows)


PARTS: dict[str, Callable[[], None]] = {
    "exploration": exploration,
    "tours": tours,
    "searches": searches,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
