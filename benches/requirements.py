"""How `check` and `gen` grow from 5,000 to 50,000 requirements, in four shapes of spec; and
how long floats and many wide actions take."""

import json
import random
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from measure import ROOT, TSPEC, WORK, Measurement, measure, table

SIZES = (5_000, 50_000)
#: Ten times the requirements may take at most this many times as long.
MOST_GROWTH = 15
#: The default suites of 500 actions may take this many times as long as quick MC/DC.
MOST_OVER_QUICK = 3
#: Noise only ever adds time, so each size is judged by the best of this many runs.
RUNS = 3


def services(count: int) -> Iterator[str]:
    """Ten requirements to an action: bad values, wide comparisons, chained effects, a strategy."""
    draw = random.Random(1).randrange
    yield "use std.strategies.error_handling use std.strategies.recovery"
    yield "enum Mode { Off, Slow, Fast } enum Status { Ok, BadMode, BadSize, Refused }"
    for n in range(count // 10):
        yield (
            f"action s{n}(mode: Mode, size: 1..={draw(100, 9999)}, amount: 0..=4294967295,"
            " balance: 0..=4294967295 = 500, level: 0.0..=5.0 step 0.1, urgent: Bool, locked: Bool)"
            " -> (result: Status = Ok, high: Bool = false, alarm: Bool = false,"
            " large: Bool = false, audit: Bool = false, queued: Bool = false, fee: Int = 0)"
        )
        limit = draw(1000, 10**9)
        bodies = [
            "is error_handling { when not valid(mode) then result == BadMode }",
            "is error_handling { when not valid(size) then result == BadSize }",
            "{ when amount > balance or locked then result == Refused }",
            f"{{ when level >= {draw(5, 45) / 10} then high }}",
            "{ when high and (urgent or mode == Fast) then alarm }",
            f"{{ when amount > {limit} then large }}",
            "{ when large and not locked then audit }",
            f"{{ when size > {draw(2, 90)} and not urgent then queued }}",
            f"{{ when mode == Fast and urgent then fee == {draw(1, 99)} }}",
            "{ when mode == Slow then fee == size }",
        ]
        yield from (f"requirement #S{n}-{k} for s{n} {body}" for k, body in enumerate(bodies))


def lookup(count: int) -> Iterator[str]:
    """One action, with a requirement for each code."""
    yield "action decode(code: 0..=4294967295, enabled: Bool) -> (reply: Int = 0)"
    for n in range(1, count + 1):
        body = f"when code == {7 * n} and enabled then reply == {n}"
        yield f"requirement #L{n} for decode {{ {body} }}"


def flags(count: int) -> Iterator[str]:
    """One action, with inputs and an output for each requirement, as imported prose has."""
    inputs = ", ".join(f"a{n}: Bool, b{n}: Bool" for n in range(count))
    outputs = ", ".join(f"y{n}: Bool = false" for n in range(count))
    yield f"action system({inputs}) -> ({outputs})"
    for n in range(count):
        yield f"requirement #F{n} for system {{ when a{n} and not b{n} then y{n} }}"


def thresholds(count: int) -> Iterator[str]:
    """One action, whose requirements all speak of the same calls and the same output."""
    yield "action rate(load: 0..=4294967295, enabled: Bool) -> (level: Int = 0)"
    for n in range(1, count + 1):
        yield f"requirement #T{n} for rate {{ when load > {7 * n} and enabled then level >= {n} }}"


def limits(actions: int) -> Iterator[str]:
    """Ten requirements to an action, each with three comparisons among eight 16-bit inputs."""
    draw = random.Random(1)
    inputs = ", ".join(f"x{n}: 0..=65535" for n in range(8))
    outputs = ", ".join(f"o{n}: Bool = false" for n in range(10))
    for action in range(actions):
        yield f"action f{action}({inputs}, m: Bool) -> ({outputs})"
        for n in range(10):
            a, b, c = draw.sample(range(8), 3)
            when = (
                f"x{a} > {draw.randrange(65535)} and (x{b} <= {draw.randrange(65535)} or m)"
                f" and x{c} != {draw.randrange(4096)}"
            )
            yield f"requirement #R{action}-{n} for f{action} {{ when {when} then o{n} }}"


OUTPUT = WORK / "requirements.json"
CHECK = ["check"]
GEN = ["gen", "--emit", "json", "-o", str(OUTPUT)]
#: The suite of `thresholds` is itself quadratic: each test checks half of the requirements.
SHAPES: list[tuple[Callable[[int], Iterator[str]], list[list[str]]]] = [
    (services, [CHECK, GEN]),
    (lookup, [CHECK, GEN]),
    (flags, [CHECK, GEN]),
    (thresholds, [CHECK]),
]


def best(command: list[str], spec: Path, enough: float = 0) -> Measurement:
    """Stops at a run of at most `enough` seconds, as a later one could not change the verdict."""
    runs: list[Measurement] = []
    while len(runs) < RUNS and all(run.seconds > enough for run in runs):
        runs.append(measure([TSPEC, *command, "--strict", "--jobs", "1", spec]))
        OUTPUT.unlink(missing_ok=True)
        if runs[-1].status:
            sys.exit(runs[-1].stderr)
    return min(runs, key=lambda run: run.seconds)


def wide() -> bool:
    """Whether every goal is decided, and one of many actions costs about what quick MC/DC does."""
    many = WORK / "requirements-limits-500.tspec"
    many.write_text("\n".join(limits(500)), encoding="utf-8")
    folder = ROOT / "tests/specs/wide"
    rows, seconds, is_decided = [], {}, True
    for spec in [*(folder / f"{name}.tspec" for name in ("float2", "float10", "req10")), many]:
        for flags in ("", "--cover mcdc", "--cover mcdc --effort quick"):
            run = measure([TSPEC, *GEN, *flags.split(), "--jobs", "1", spec])
            suites = json.loads(OUTPUT.read_text(encoding="utf-8"))["suites"]
            is_decided &= run.status == 0
            seconds[spec, flags] = run.seconds
            tests = sum(len(suite["tests"]) for suite in suites)
            counts = [
                "{} of {}".format(*(sum(suite[part][key] for suite in suites) for key in keys))
                for part, keys in (
                    ("coverage", ("covered", "goals")),
                    ("strength", ("caught", "faults")),
                )
            ]
            rows.append([spec.stem, flags, tests, *counts, f"{run.seconds:.2f} s"])
    table(["Spec", "Flags", "Tests", "Goals covered", "Faults caught", "Time"], rows)
    quick = seconds[many, "--cover mcdc --effort quick"]
    return is_decided and seconds[many, ""] <= MOST_OVER_QUICK * quick


def main() -> None:
    WORK.mkdir(parents=True, exist_ok=True)
    if not wide():
        sys.exit("a goal is open, or many actions take too long")
    rows, is_linear = [], True
    for shape, commands in SHAPES:
        specs = [WORK / f"requirements-{shape.__name__}-{size}.tspec" for size in SIZES]
        for spec, size in zip(specs, SIZES, strict=True):
            spec.write_text("\n".join(shape(size)), encoding="utf-8")
        for command in commands:
            small = best(command, specs[0])
            large = best(command, specs[1], enough=MOST_GROWTH * small.seconds)
            growth = large.seconds / small.seconds
            is_linear &= growth <= MOST_GROWTH
            figures = [f"{run.seconds:.2f} s, {run.megabytes:.0f} MB" for run in (small, large)]
            rows.append([shape.__name__, command[0], *figures, f"{growth:.1f}"])
    table(["Spec", "Command", *(f"{size:,}" for size in SIZES), "Growth in time"], rows)
    if not is_linear:
        sys.exit(f"time grew more than {MOST_GROWTH}-fold")


if __name__ == "__main__":
    main()
