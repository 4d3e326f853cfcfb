#!/usr/bin/env python3
"""Write a seeded CSV log for tests/specs/drive.tspec: four cars, each sampled every 10 ms.

Usage: make_drive.py PATH SAMPLES

Each car heads for a new speed now and then, and holds it for between a second and five minutes. Its
warning mostly comes in time, but is sometimes late, and sometimes comes for no reason.
"""

import random
import sys
from collections.abc import Iterator

CARS = ["red", "green", "blue", "white"]


def drive(seed: int) -> Iterator[str]:
    """One car's speed and warning, sample by sample."""
    pick = random.Random(seed)
    speed, above, delay = 90.0, 0, 0
    while True:
        target = pick.uniform(70, 123)
        for _ in range(int(100 * 300 ** pick.random())):
            speed += (target - speed) * 0.01 + pick.uniform(-0.3, 0.3)
            above = above + 1 if round(speed, 2) > 110 else 0
            if above == 1:
                delay = pick.choice([55, 60, 65, 70, 71, 72])
            warning = 0 < delay <= above or pick.random() < 1e-4
            yield f"{speed:.2f},{'true' if warning else 'false'}"


def main() -> None:
    cars = [(name, drive(seed)) for seed, name in enumerate(CARS)]
    with open(sys.argv[1], "w") as log:
        log.write("t,car,speed,warning\n")
        for tick in range(int(sys.argv[2]) // len(CARS)):
            log.writelines(f"{tick / 100:.2f},{name},{next(car)}\n" for name, car in cars)


if __name__ == "__main__":
    main()
