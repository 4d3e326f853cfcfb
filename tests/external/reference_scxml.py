"""The check against the reference data. tests/diagrams starts it, so pytest does not collect it."""

import os
import random
import re
from pathlib import Path

from interpreter import Case, assert_agrees, replay

DATA = '<data id="cook_time"/><data id="timer"/>'
# SCION has no JEXL, so it gets the same expressions in JavaScript.
JAVASCRIPT = {
    r'datamodel="jexl"(.*?)>': rf"\1><datamodel>{DATA}</datamodel>",
    r"<cs:var name=": "<assign location=",
    r"empty\((\w+)\)": r"\1 === undefined",
    r" ge ": " &gt;= ",
    r'"not ': '"!',
}


def test_microwave(tspec, run, npm_packages, tmp_path):
    path = Path(os.environ["TSPEC_DATA"]) / "machines/scxml/microwave-02.scxml"
    text = path.read_text()
    for jexl, javascript in JAVASCRIPT.items():
        text, count = re.subn(jexl, javascript, text, flags=re.DOTALL)
        assert count, jexl
    events = ["turn_on", "turn_off", "door_open", "door_close", "time"]
    walk = ["turn_on", *random.Random(0).choices(events, [3, 1, 1, 3, 9], k=300)]
    case = Case(tspec, path, text, walk, tmp_path)
    replay([case], run, npm_packages)
    assert set(case.data) == {"cook_time", "timer"}
    assert {step["action"] for steps in case.tests for step in steps} == set(events)
    assert_agrees(case, tspec)
