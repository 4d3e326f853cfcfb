"""Recordings that python-can and asammdf write give the verdicts that their contents should."""

import json
import math
import random

import can
import numpy as np
import pytest
from asammdf import MDF, Signal

FRAMES = """
log Can {
    event Frame(id: Int, extended: Bool, dlc: Int, top: Int? = byte(7), far: Int? = byte(63))
}
rule low { when f: Frame where has(f.top) then check f.top < 200 }
rule far { when f: Frame where has(f.far) then check f.far < 100 and f.dlc == 64 }
rule answered { when Frame where not extended then expect Frame where extended within 2500us }
"""


def traffic(has_flexible):
    """Whole milliseconds apart, so that no writer's rounding decides a deadline."""
    chance, millisecond = random.Random(3), 0
    for _ in range(4000):
        millisecond += chance.randint(1, 2)
        number, extended = chance.choice([(0x12, False), (0x12, True), (0x18FEF100, True)])
        length = chance.choice([0, 3, 8, 8, 12, 64] if has_flexible else [0, 3, 8])
        kind = chance.choice([*[{}] * 18, {"is_remote_frame": True}, {"is_error_frame": True}])
        yield can.Message(
            1_736_154_000 + millisecond / 1000,
            number,
            extended,
            channel=0,
            **(kind or {"data": chance.randbytes(length), "is_fd": length > 8}),
        )


def tallies(tspec, folder, spec, log):
    (folder / "spec.tspec").write_text(spec)
    done = tspec("validate", "spec.tspec", log, "--emit", "json", cwd=folder, status=None)
    verdicts = json.loads(done.stdout or pytest.fail(done.stderr))
    assert verdicts["diagnostics"] == []
    return [(rule["passed"], rule["failed"] + rule["pending"]) for rule in verdicts["rules"]]


@pytest.mark.parametrize(
    ("log", "options"),
    [
        ("bus.log", {}),
        ("bus.asc", {}),
        ("bus.trc", {}),
        ("bus.blf", {}),
        ("bus.blf", {"compression_level": 0}),
        ("bus.mf4", {}),
        ("bus.mf4", {"compression_level": 0}),
    ],
)
def test_the_same_frames_give_the_same_verdicts(log, options, tspec, tmp_path):
    # python-can writes no CAN FD to a TRC file.
    messages = list(traffic(has_flexible=log != "bus.trc"))
    with can.Logger(tmp_path / log, **options) as logger:
        for message in messages:
            logger(message)
    frames = [it for it in messages if not (it.is_remote_frame or it.is_error_frame)]
    results = [
        [it.data[7] < 200 for it in frames if len(it.data) > 7],
        [it.data[63] < 100 for it in frames if len(it.data) > 63],
        [
            any(
                later.is_extended_id and later.timestamp - it.timestamp < 0.0025
                for later in frames[index + 1 : index + 4]
            )
            for index, it in enumerate(frames)
            if not it.is_extended_id
        ],
    ]
    spec = FRAMES if results[1] else FRAMES.replace("rule far", "// ")
    expected = [(sum(each), len(each) - sum(each)) for each in results if each]
    assert tallies(tspec, tmp_path, spec, log) == expected


def table(**columns):
    return {
        f"{name}_{index}": it for name, all_ in columns.items() for index, it in enumerate(all_)
    }


CONVERSIONS = [
    None,
    {"a": 0.1, "b": -40},
    {f"P{index + 1}": it for index, it in enumerate([0.5, 2, -3, 0, 0, 7])},
    {"formula": "(X - 32) / 1.8 + 2e-1 * X * -X"},
    {**table(raw=[10, 50, 90], phys=[1.5, -4, 30]), "interpolation": True},
    table(raw=[10, 51, 90], phys=[1.5, -4, 30]),
    {**table(lower=[0, 40], upper=[19.5, 60.5], phys=[1.5, 2.5]), "default": -1.0},
]
TYPES = ["<u1", "<i2", ">i2", ">u4", "<i8", "<f2", "<f4", ">f8"]


def measurement(path, version, compression):
    """A group for each conversion, at a rate of its own, and one of texts."""
    chance, file = np.random.default_rng(5), MDF(version=version)
    file.configure(write_fragment_size=1024)
    for group, conversion in enumerate(CONVERSIONS):
        times = np.arange(0, 2, 0.01 * (group + 1))
        signals = []
        for index, kind in enumerate(TYPES):
            samples = chance.integers(0 if "u" in kind else -100, 100, len(times)).astype(kind)
            invalid = chance.random(len(times)) < 0.2 if index % 2 else None
            name = f"c{group}_{index}"
            signals.append(
                Signal(samples, times, name=name, conversion=conversion, invalidation_bits=invalid)
            )
        file.append(signals, common_timebase=True)
    times = np.arange(0, 2, 0.02)
    codes = chance.integers(0, 3, len(times)).astype("u1")
    words = np.array([b"", b"halt", "gr\u00fcn".encode()])[codes]
    names = table(val=[0, 1, 2], text=["Park", "Drive", "Not available"])
    file.append(
        [
            Signal(codes, times, name="gear", conversion=names),
            Signal(words, times, name="word", encoding="utf-8"),
        ]
    )
    file.save(path, compression=compression)


@pytest.mark.parametrize(("version", "compression"), [("4.00", 0), ("4.10", 2), ("4.20", 1)])
def test_measured_channels_agree_with_asammdf(version, compression, tspec, tmp_path):
    measurement(tmp_path / "drive.mf4", version, compression)
    events, rules, expected = [], [], []
    with MDF(tmp_path / "drive.mf4") as file:
        for name in (f"c{it}_{index}" for it in range(len(CONVERSIONS)) for index in range(8)):
            raw = file.get(name, raw=True)
            # asammdf would work in the channel's own type, which overflows or rounds.
            values = raw.samples.astype("f8")
            values = raw.conversion.convert(values) if raw.conversion else values
            events.append(f"event E{name}({name}: Float?)")
            # Each valid sample counts in the sum, by a weight that its time gives.
            total = math.fsum(values * (1 + np.round(raw.timestamps * 100)))
            term = f"if has(e.{name}) then e.{name} * (1 + e.time / 10ms) else 0.0"
            check = f"near(total({term}, 9s), {total:.9e}, {abs(total) * 1e-8 + 1e-6:.3e})"
            last = f"e.time >= {round(file.get_master(raw.group_index)[-1] * 1000)}ms"
            rules.append(f"rule r{name} {{ when e: E{name} where {last} then check {check} }}")
            expected.append((1, 0))
        driving = int(sum(file.get("gear").samples == b"Drive"))
    events.append("event Text(gear: String, word: String)")
    pairs = [("Park", ""), ("Drive", "halt"), ("Not available", "gr\u00fcn")]
    same = " or ".join(f't.gear == "{gear}" and t.word == "{word}"' for gear, word in pairs)
    rules.append(f"rule same {{ when t: Text then check {same} }}")
    rules.append('rule driving { when t: Text then check t.gear == "Drive" }')
    spec = "\n".join(["log Drive {", *events, "}", *rules])
    found = tallies(tspec, tmp_path, spec, "drive.mf4")
    assert found == [*expected, (100, 0), (driving, 100 - driving)]


def test_a_channel_in_two_groups_is_named_by_its_group(tspec, tmp_path):
    file, times = MDF(), np.arange(3.0)
    for group, value in [("Front", 0.1), ("Rear", 0.7)]:
        file.append(Signal(np.full(3, value, "f4"), times, name="speed"), acq_name=group)
    file.save(tmp_path / "axles.mf4")
    spec = "log L { event E(v: Float = Rear.speed) } rule r { when e: E then check e.v == 0.7 }"
    assert tallies(tspec, tmp_path, spec, "axles.mf4") == [(3, 0)]
    (tmp_path / "spec.tspec").write_text(spec.replace("Rear.", ""))
    done = tspec("validate", "spec.tspec", "axles.mf4", cwd=tmp_path, status=1)
    assert "`Front.speed` or `Rear.speed`" in done.stderr
