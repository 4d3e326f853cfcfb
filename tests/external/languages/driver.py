"""A till. TILL_FAULT=total or TILL_FAULT=log breaks it."""

import math
import os
import tempfile
from pathlib import Path

from interface import AddOutputs, EchoOutputs, Mode, OpenOutputs, TaxOutputs

FAULT = os.environ.get("TILL_FAULT")


class Driver:
    def __init__(self):
        self._total, self._label = 0, ""
        self._folder = tempfile.TemporaryDirectory()

    def open(self, mode):
        return OpenOutputs(Mode(mode) if 1 <= mode <= 3 else Mode.None_, 77)

    def add(self, session, amount):
        self._total += amount + (FAULT == "total")
        return AddOutputs(session == 77, int(self._total / 2))

    def echo(self, 글자, match):
        self._label = 글자
        return EchoOutputs(글자, len(글자) > 3)

    def tax(self, price):
        due = round(price * 30) / 10
        return TaxOutputs(due, math.sqrt(due) / 2)

    def total(self):
        return self._total

    def label(self):
        return self._label

    def wait(self, seconds):
        assert seconds in (0.0015, 0.002)

    def logs(self):
        log = Path(self._folder.name) / "it's $(a) log.csv"
        log.write_text(f"ms,what,n\n0,sale,1\n{2000 if FAULT == 'log' else 5},stored,1\n")
        return [log]

    def tear_down(self):
        self._folder.cleanup()
