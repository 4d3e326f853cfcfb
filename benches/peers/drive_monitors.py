#!/usr/bin/env python3
"""Count the failures of `warns` and `no_false_warning` in drive.tspec with another monitor.

Usage: drive_monitors.py reelay|rtamt LOG

Neither has a mean. Both count time in samples here, of which the log has one every 10 ms, and
`warns` is judged at its deadline, so that it needs only the past.
"""

import csv
import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from importlib import import_module
from typing import Any

Sample = tuple[str, float, bool]


def samples(path: str) -> Iterator[Sample]:
    with open(path) as log:
        rows = csv.reader(log)
        next(rows)
        for _, car, speed, warning in rows:
            yield car, float(speed), warning == "true"


def with_reelay(log: Iterator[Sample]) -> list[int]:
    reelay = import_module("reelay")
    lasted = "({speed > 110} since[50:50] {speed > 110})"
    failures = [
        f"(once[20:20]({lasted} and (not (pre {lasted})))) and not (once[0:19]{{warning}})",
        "{warning} and not (once[0:200]{speed > 110})",
    ]
    monitors: dict[str, list[Any]] = defaultdict(
        lambda: [reelay.discrete_timed_monitor(pattern=it, condense=False) for it in failures]
    )
    counts = [0, 0]
    for car, speed, warning in log:
        sample, (warns, false_warning) = {"speed": speed, "warning": warning}, monitors[car]
        counts[0] += warns.update(sample)["value"]
        counts[1] += false_warning.update(sample)["value"]
    return counts


def with_rtamt(log: Iterator[Sample]) -> list[int]:
    rtamt = import_module("rtamt")
    # Speeds have two decimals, and a robustness of zero would be neither true nor false.
    fast, warning = "(speed >= 110.005)", "(warning >= 0.5)"
    failures = [
        f"(once[20,20](rise(historically[0,50]{fast}))) and not(once[0,19]{warning})",
        f"{warning} and not(once[0,200]{fast})",
    ]
    cars: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for car, speed, is_on in log:
        signals = cars[car]
        for name, value in [("time", len(signals["time"])), ("speed", speed), ("warning", is_on)]:
            signals[name].append(float(value))
    counts = [0, 0]
    for signals in cars.values():
        for index, failure in enumerate(failures):
            monitor = rtamt.StlDiscreteTimeOfflineSpecification()
            monitor.declare_var("speed", "float")
            monitor.declare_var("warning", "float")
            monitor.spec = failure
            monitor.parse()
            counts[index] += sum(robustness > 0 for _, robustness in monitor.evaluate(signals))
    return counts


if __name__ == "__main__":
    count = {"reelay": with_reelay, "rtamt": with_rtamt}[sys.argv[1]]
    print(json.dumps(count(samples(sys.argv[2]))))
