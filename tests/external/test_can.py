"""Signals of a random DBC file decode as in cantools, from logs that python-can writes."""

import json
import math
import random
from decimal import Decimal

import can
import cantools
import pytest
from cantools import j1939

SCALES = ["1,0", "1,-40", "0.1,0", "0.125,-273.15", "-2,5", "1E-005,0", "3.0517578125e-05,-1"]
FORMATS = """BA_DEF_ BO_ "VFrameFormat" ENUM "StandardCAN","ExtendedCAN","reserved","J1939PG";
BA_DEF_DEF_ "VFrameFormat" "StandardCAN";
"""


def signal(chance, name, marker, first_byte, size=None):
    """A signal that lies in the eight bytes from `first_byte`."""
    size = size or chance.randint(1, 63)
    place, is_little = first_byte * 8 + chance.randint(0, 64 - size), chance.random() < 0.5
    start = place if is_little else place // 8 * 8 + 7 - place % 8
    layout = f"{start}|{size}@{int(is_little)}{chance.choice('+-')}"
    return f' SG_ {name} {marker}: {layout} ({chance.choice(SCALES)}) [0|0] "" Ecu\n'


def database(chance):
    messages, after = "", ""
    for index in range(24):
        number = [index, index - 1 + 2**31, 0x18E400FE + (index << 16) + 2**31][index % 3]
        messages += f"\nBO_ {number} M{index}: 48 Ecu\n"
        messages += ' SG_ page M : 1|2@0+ (1,0) [0|0] "" Ecu\n' + signal(chance, "plain", "", 8)
        messages += signal(chance, "real", "", 16, size := chance.choice([32, 64]))
        after += f"SIG_VALTYPE_ {number} real : {size // 32};\n"
        messages += "".join(signal(chance, f"on{page}", f"m{page} ", 24) for page in range(4))
        after += f'BA_ "VFrameFormat" BO_ {number} {[0, 1, 3][index % 3]};\n'
        after += f'VAL_ {number} page 0 "Zero" 1 "One" 2 "Two" 3 "Three" ;\n'
        if index % 2:
            messages += ' SG_ inner m1M : 8|1@1+ (1,0) [0|0] "" Ecu\n'
            messages += signal(chance, "low", "m0 ", 32) + signal(chance, "high", "m1 ", 32)
            links = [f"on{page} page {page}-{page}" for page in range(4)]
            links += ["inner page 0-1, 3-3", "low inner 0-0", "high inner 1-1"]
            after += "".join(f"SG_MUL_VAL_ {number} {link};\n" for link in links)
    return f'VERSION ""\n\nNS_ :\n\nBS_:\n\nBU_: Ecu\n{messages}\n{FORMATS}{after}'


def from_another_node(chance, number):
    """An id of the same parameter group, and the check of its addresses."""
    parts = j1939.frame_id_unpack(number)._replace(
        priority=chance.randrange(8), source_address=chance.randrange(256)
    )
    destination = 255
    if j1939.is_pdu_format_1(parts.pdu_format):
        destination = chance.randrange(256)
        parts = parts._replace(pdu_specific=destination)
    other = j1939.frame_id_pack(*parts)
    assert j1939.pgn_from_frame_id(other) == j1939.pgn_from_frame_id(number)
    return other, f"m.source == {parts.source_address} and m.destination == {destination}"


@pytest.mark.parametrize("log", ["bus.log", "bus.asc", "bus.blf", "bus.mf4"])
def test_signals_agree_with_cantools(log, tspec, tmp_path):
    chance, rules = random.Random(log), []
    (tmp_path / "bus.dbc").write_text(database(chance))
    with can.Logger(tmp_path / log) as logger:
        for time, message in enumerate(cantools.database.load_file(tmp_path / "bus.dbc").messages):
            data = chance.randbytes(48)
            decoded, number = message.decode(data, decode_choices=False), message.frame_id
            checks = [f"m.page == {message.decode(data)['page']}"]
            if message.protocol == "j1939":
                number, addresses = from_another_node(chance, number)
                checks.append(addresses)
            identity = {"arbitration_id": number, "is_fd": True, "channel": 0}
            extended = message.is_extended_frame
            logger(can.Message(time + 1, data=data, is_extended_id=extended, **identity))
            for name in (each.name for each in message.signals):
                value = decoded.get(name, math.nan)
                ends = sorted(value * factor for factor in (1 - 1e-9, 1 + 1e-9))
                low, high = (f"{Decimal(end):.17e}" for end in ends)
                within = f"m.{name} >= {low} and m.{name} <= {high}"
                checks.append(within if math.isfinite(value) else f"not has(m.{name})")
            for check in checks:
                rules.append(f"rule r{len(rules)} {{ when m: {message.name} then check {check} }}")
    (tmp_path / "bus.tspec").write_text('log Can { dbc "bus.dbc" }\n' + "\n".join(rules))
    done = tspec("validate", "bus.tspec", log, "--emit", "json", cwd=tmp_path, status=None)
    verdicts = json.loads(done.stdout or pytest.fail(done.stderr))["rules"]
    assert [rule for rule, found in zip(rules, verdicts, strict=True) if found["passed"] != 1] == []
