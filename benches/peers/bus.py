"""A simulated CAN bus with its DBC file, and the checks of benches/recordings.py in Python.

`bus.py write FOLDER FRAMES` writes bus.dbc, bus.tspec and bus.blf there. `bus.py judge FOLDER`
reads them with python-can and cantools, and prints how many frames break a limit.
"""

import heapq
import random
import sys
from pathlib import Path

import can
import cantools

MESSAGES = 40
PERIODS = [0.01, 0.02, 0.05, 0.1]
SIGNALS = """\
 SG_ Speed : 0|16@1+ (0.01,0) [0|250] "km/h" Ecu
 SG_ Torque : 16|12@1- (0.5,0) [-400|400] "Nm" Ecu
 SG_ Counter : 28|4@1+ (1,0) [0|14] "" Ecu
 SG_ Heat : 32|8@1+ (1,-40) [-40|150] "C" Ecu
 SG_ Volts : 47|16@0+ (0.001,0) [0|16] "V" Ecu
 SG_ Mode : 56|3@1+ (1,0) [0|5] "" Ecu
"""
LIMITS = {"Speed": 250, "Torque": 400, "Counter": 14, "Heat": 150, "Volts": 16, "Mode": 5}


def write(folder: Path, frames: int) -> None:
    messages = "".join(f"\nBO_ {0x100 + n} M{n}: 8 Ecu\n{SIGNALS}" for n in range(MESSAGES))
    (folder / "bus.dbc").write_text(f'VERSION ""\n\nNS_ :\n\nBS_:\n\nBU_: Ecu\n{messages}')
    check = " and ".join(f"m.{name} <= {limit}" for name, limit in LIMITS.items())
    rules = "".join(f"rule r{n} {{ when m: M{n} then check {check} }}\n" for n in range(MESSAGES))
    (folder / "bus.tspec").write_text('log Can { dbc "bus.dbc" }\n' + rules)

    chance = random.Random(1)
    due = [(n / 4000, n, 0) for n in range(MESSAGES)]
    speeds = [chance.randrange(20_000) for _ in range(MESSAGES)]
    with can.BLFWriter(folder / "bus.blf") as writer:
        for _ in range(frames):
            time, n, count = due[0]
            gap = PERIODS[n % len(PERIODS)] + chance.randint(-50, 50) / 1e6
            heapq.heapreplace(due, (time + gap, n, count + 1))
            speeds[n] = min(max(speeds[n] + chance.randint(-20, 20), 0), 24_000)
            heat = 200 if chance.random() < 1e-4 else 120 + n
            low = speeds[n] | chance.randrange(700) << 16 | count % 15 << 28 | heat << 32
            volts = 13_800 + chance.randint(-30, 30)
            data = low.to_bytes(5, "little") + volts.to_bytes(2, "big") + bytes([n % 6])
            writer(can.Message(1_736_154_000 + time, 0x100 + n, False, data=data, channel=0))


def judge(folder: Path) -> None:
    database = cantools.database.load_file(folder / "bus.dbc")
    assert isinstance(database, cantools.database.Database)
    decoders = {message.frame_id: message.decode_simple for message in database.messages}
    failures = 0
    with can.BLFReader(folder / "bus.blf") as reader:
        for frame in reader:
            signals = decoders[frame.arbitration_id](bytes(frame.data), decode_choices=False)
            for name, limit in LIMITS.items():
                if signals[name] > limit:  # type: ignore[operator]
                    failures += 1
                    break
    print(failures)


if __name__ == "__main__":
    if sys.argv[1] == "write":
        write(Path(sys.argv[2]), int(sys.argv[3]))
    else:
        judge(Path(sys.argv[2]))
