"""`tspec validate` beside its peers, and with many rules. See docs/benchmarks/logs.md."""

import json
import random
import re
import subprocess
import sys
from array import array
from collections.abc import Callable
from pathlib import Path

from measure import ROOT, TSPEC, WORK, Command, Measurement, measure, table

DUCKDB = "2.0.1"
EVENTS = 2_000_000
RUNS = 7
PEERS = ROOT / "benches/peers"
FOLDER = WORK / "logs"
DRIVE = ROOT / "tests/specs/drive.tspec"


def validate(spec: Path, log: Path, *flags: str) -> Command:
    return [TSPEC, "validate", spec, log, "--jobs", "1", *flags]


def in_turns(commands: list[Command], runs: int) -> list[Measurement]:
    """The fastest run of each command. Taking turns spreads any disturbance over all of them."""
    rounds = [[measure(command) for command in commands] for _ in range(runs)]
    return [min(each, key=lambda run: run.seconds) for each in zip(*rounds, strict=True)]


def duckdb(sql: str) -> Command:
    """Prints the rows of the last statement, as JSON."""
    library = FOLDER / f"duckdb-{DUCKDB}"
    if not library.exists():
        install = ["pip", "install", "--quiet", "--target", str(library), f"duckdb=={DUCKDB}"]
        subprocess.run([sys.executable, "-m", *install], check=True)
    script = (
        "import json, sys; sys.path.insert(0, sys.argv[1]); import duckdb;"
        "duckdb.execute('SET enable_progress_bar = false');"
        "print(json.dumps(duckdb.execute(sys.argv[2]).fetchall()))"
    )
    return [sys.executable, "-c", script, library, sql]


def beside_duckdb(events: int = EVENTS, runs: int = RUNS) -> None:
    prefix = FOLDER / f"link-{events}"
    truth_file = prefix.with_suffix(".truth.json")
    if not truth_file.exists():
        command: Command = [sys.executable, PEERS / "make_log.py", prefix, "--events", str(events)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    truth = {name: len(times) for name, times in json.loads(truth_file.read_text()).items()}
    rows = []
    for name, suffix in [("CSV", ".csv"), ("JSON Lines", ".jsonl")]:
        log = prefix.with_suffix(suffix)
        command = validate(ROOT / "tests/specs/link.tspec", log, "--emit", "json")
        sql = (PEERS / "link.sql").read_text().replace("$LOG", str(log))
        interpreted = [*command, "--engine", "interpreter"]
        commands = [command, interpreted, duckdb(sql), duckdb("SELECT 1")]
        ours, slow, peer, idle = in_turns(commands, runs)
        rules = json.loads(ours.stdout)["rules"]
        found = [rule["failed"] for rule in rules] + [rules[0]["pending"]]
        assert found == [truth[key] for key in ("P1", "P2", "P3", "pending")], found
        assert slow.stdout == ours.stdout
        assert len(json.loads(peer.stdout)) == sum(found), peer
        rows.append(
            [
                f"{name}, {events:,} events",
                f"{ours.seconds:.3f} s, {ours.megabytes:.0f} MB",
                f"{peer.seconds:.2f} s, {peer.megabytes:.0f} MB",
                f"{peer.seconds / ours.seconds:.1f}",
                f"{(peer.seconds - idle.seconds) / ours.seconds:.1f}",
                f"{ours.megabytes / peer.megabytes:.0%}",
                f"{slow.seconds / ours.seconds:.1f}",
            ]
        )
    header = ["Log", "tspec", "DuckDB", "Times faster", "Without its start-up", "Memory"]
    table([*header, "JIT's gain"], rows)


def drive_log(samples: int) -> Path:
    path = FOLDER / f"drive-{samples}.csv"
    if not path.exists():
        subprocess.run([sys.executable, PEERS / "make_drive.py", path, str(samples)], check=True)
    return path


def failures(run: Measurement) -> list[int]:
    return [rule["failed"] for rule in json.loads(run.stdout)["rules"]]


def windows(runs: int = RUNS) -> None:
    log, longer = drive_log(EVENTS), FOLDER / "drive-longer.tspec"
    # Every duration but the deadline, which is no window.
    longer.write_text(re.sub(r"(?<=, )(\d+)(m?s)\)", r"\g<1>00\2)", DRIVE.read_text()))
    sql = (PEERS / "drive.sql").read_text().replace("$LOG", str(log))
    commands = [validate(spec, log, "--emit", "json") for spec in (DRIVE, longer)]
    ours, long, peer, idle = in_turns([*commands, duckdb(sql), duckdb("SELECT 1")], runs)
    assert [failures(ours)] == json.loads(peer.stdout), (failures(ours), peer)
    header = ["tspec", "DuckDB", "Times faster", "Without its start-up"]
    row = [
        f"{ours.seconds:.3f} s, {ours.megabytes:.0f} MB",
        f"{peer.seconds:.2f} s, {peer.megabytes:.0f} MB",
        f"{peer.seconds / ours.seconds:.1f}",
        f"{(peer.seconds - idle.seconds) / ours.seconds:.1f}",
        f"{long.seconds:.3f} s, {long.megabytes:.0f} MB",
        f"{long.seconds / ours.seconds:.2f}",
    ]
    table([*header, "Windows 100 times as long", "Their cost"], [row])


def beside_monitors(runs: int = 2) -> None:
    rows = []
    for name, samples in [("Reelay", EVENTS), ("RTAMT", EVENTS // 10)]:
        log, shared = drive_log(samples), ["--only", "warns", "--only", "no_false_warning"]
        monitor: Command = [sys.executable, PEERS / "drive_monitors.py", name.lower(), log]
        ours, peer = in_turns([validate(DRIVE, log, "--emit", "json", *shared), monitor], runs)
        assert failures(ours) == json.loads(peer.stdout), (failures(ours), peer)
        times = [f"{ours.seconds:.3f} s", f"{peer.seconds:.1f} s"]
        rows.append([name, f"{samples:,}", *times, f"{peer.seconds / ours.seconds:.0f}"])
    table(["Monitor", "Samples", "tspec", "The monitor", "Times faster"], rows)


def write_spec(count: int) -> Path:
    """Checks over distinct constants, ten to a test case and twenty cases to a suite."""
    lines = [
        "log Bus { time ts in us",
        'event Command(conn: String, code: Int, id: Int) when type == "command"',
        'event Ack(code: Int, id: Int) when type == "ack" }',
    ]
    for n in range(count):
        lines.append(
            f'rule r{n} {{ when c: Command where c.conn == "Y{n % 250}" and c.code == {n}'
            f" then expect a: Ack where a.id == c.id and a.code == {n} within {50 + n % 20}ms }}"
        )
    for suite in range(0, count, 200):
        lines.append(f'suite "FQT {suite // 200}" {{')
        for case in range(suite, min(suite + 200, count), 10):
            checks = ", ".join(f"r{n}" for n in range(case, case + 10))
            lines.append(f'test "case {case // 10}" {{ check {checks} }}')
        lines.append("}")
    path = FOLDER / f"rules-{count}.tspec"
    path.write_text("\n".join(lines))
    return path


def write_log(count: int, events: int) -> Path:
    """Each command is for one rule, picked at random, and is answered twenty commands later."""
    path = FOLDER / f"rules-{count}-{events}.csv"
    if not path.exists():
        # A child's peak memory starts at its parent's, so this process must stay small.
        pick = random.Random(1).randrange
        codes = array("i", (pick(count) for _ in range(events // 2)))
        with path.open("w") as log:
            log.write("ts,type,conn,code,id\n")
            for n in range(len(codes) + 20):
                if n < len(codes):
                    log.write(f"{n * 1000},command,Y{codes[n] % 250},{codes[n]},{n}\n")
                if n >= 20:
                    log.write(f"{n * 1000 + 500},ack,,{codes[n - 20]},{n - 20}\n")
    return path


def many_rules(
    counts: tuple[int, ...] = (50, 500, 5_000, 50_000), events: int = EVENTS, runs: int = RUNS
) -> None:
    costs, rows = [], []
    for count in counts:
        spec, empty, log = write_spec(count), write_log(count, 2), write_log(count, events)
        room = ["--limit", f"file-size={spec.stat().st_size}"]
        commands = [validate(spec, empty, *room), validate(spec, log, *room)]
        if count in (counts[0], counts[-1]):
            commands.append(validate(spec, log, *room, "--engine", "interpreter"))
        start, whole, *slow = in_turns(commands, runs)
        assert whole.stderr.endswith(f": {count:,} passed\n"), whole.stderr
        costs.append((whole.seconds - start.seconds) / events)
        gain = [(run.seconds - start.seconds) / events / costs[-1] for run in slow]
        rows.append(
            [
                f"{count:,}",
                f"{start.seconds:.3f} s",
                f"{start.seconds / count * 1e6:.0f} µs",
                f"{costs[-1] * 1e9:.0f} ns",
                f"{costs[-1] / costs[0]:.1f}",
                f"{gain[0]:.1f}" if gain else "",
                f"{whole.megabytes:.0f} MB",
            ]
        )
    header = ["Rules", "Compile time", "Per rule", "An event", "Against 50 rules", "JIT's gain"]
    table([*header, "Memory"], rows)


def tenfold() -> None:
    beside_duckdb(10 * EVENTS, runs=3)
    many_rules((50, 500_000), 10 * EVENTS, runs=2)


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    parts: dict[str, Callable[[], None]] = {
        "duckdb": beside_duckdb,
        "windows": windows,
        "monitors": beside_monitors,
        "rules": many_rules,
        "tenfold": tenfold,
    }
    for part in sys.argv[1:] or parts:
        parts[part]()
