"""The functions that look back, against Reelay and RTAMT on evenly sampled logs."""

import json
import random

import pytest
import reelay
import rtamt

SAMPLES = 90
LOG = "log L { time t in s event S(p: Bool, q: Bool, x: Float) }\n"


def formula(pick, depth):
    """A random condition, as tspec and as Reelay write it."""
    if depth == 0:
        return pick.choice([("s.p", "{p}"), ("s.q", "{q}"), ("s.x > 0.5", "{x > 0.5}")])
    (a, one), (b, other) = formula(pick, depth - 1), formula(pick, pick.randrange(depth))
    low = pick.randrange(4)
    # To Reelay, an upper bound of zero is no bound.
    high = low + pick.randrange(1, 5)
    ours, theirs = pick.choice(
        [
            (f"not ({a})", f"not {one}"),
            (f"{a} and {b}", f"{one} and {other}"),
            (f"old({a})", f"pre {one}"),
            (f"rose({a})", f"{one} and (not (pre {one}))"),
            (f"fell({a})", f"(not {one}) and (pre {one})"),
            (f"lasted({a}, {high}s)", f"{one} since[{high}:{high}] {one}"),
            (f"lasted({a}, {high + 1})", f"{one} since[{high}:{high}] {one}"),
            (f"occurred({a}, {high}s)", f"once[0:{high}] {one}"),
            (f"occurred({a}, {low}s, {high}s)", f"once[{low}:{high}] {one}"),
            (f"since({a}, {b})", f"{one} since {other}"),
            (f"since({a}, {b}, {low}s, {high}s)", f"{one} since[{low}:{high}] {other}"),
        ]
    )
    return f"({ours})", f"({theirs})"


def random_log(pick):
    return [
        {"p": pick.random() < 0.8, "q": pick.random() < 0.25, "x": pick.randrange(-8, 12) / 4}
        for _ in range(SAMPLES)
    ]


def times_of_truth(tspec, folder, conditions, log):
    """For each condition, the seconds at which tspec finds it true."""
    rules = [
        f"rule r{n} {{ when s: S then check not ({it}) }}\n" for n, it in enumerate(conditions)
    ]
    (folder / "spec.tspec").write_text(LOG + "".join(rules))
    lines = [json.dumps({"t": time, **sample}) + "\n" for time, sample in enumerate(log)]
    (folder / "run.jsonl").write_text("".join(lines))
    flags = ["--emit", "json", "--max-failures", SAMPLES]
    done = tspec("validate", "spec.tspec", "run.jsonl", *flags, cwd=folder, status=1)
    rules = json.loads(done.stdout)["rules"]
    return [[failure["time_ns"] // 10**9 for failure in rule["failures"]] for rule in rules]


@pytest.mark.parametrize("seed", range(3))
def test_conditions_agree_with_reelay(tspec, tmp_path, seed):
    pick = random.Random(seed)
    log, formulas = random_log(pick), [formula(pick, 1 + n % 3) for n in range(40)]
    found = times_of_truth(tspec, tmp_path, [ours for ours, _ in formulas], log)
    for (ours, theirs), times in zip(formulas, found, strict=True):
        monitor = reelay.discrete_timed_monitor(pattern=theirs, condense=False)
        assert times == [time for time, it in enumerate(log) if monitor.update(it)["value"]], ours
    assert sum(0 < len(times) < SAMPLES for times in found) > 25


def test_extremes_agree_with_the_robustness_of_rtamt(tspec, tmp_path):
    log, conditions, expected = random_log(random.Random(0)), [], []
    signals = {"time": list(range(SAMPLES)), "x": [sample["x"] for sample in log]}
    for ours, theirs in [("highest", "once"), ("lowest", "historically")]:
        for length in (0, 3, 20):
            monitor = rtamt.StlDiscreteTimeOfflineSpecification()
            monitor.declare_var("x", "float")
            monitor.spec = f"{theirs}[0,{length}](x >= 0)"
            monitor.parse()
            values = [value for _, value in monitor.evaluate(signals)]
            for value in sorted(set(values)):
                conditions.append(f"{ours}(s.x, {length}s) == {value}")
                expected.append([time for time, it in enumerate(values) if it == value])
    assert times_of_truth(tspec, tmp_path, conditions, log) == expected
