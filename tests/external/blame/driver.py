"""The system of tank.tspec."""

import os

from interface import DrainOutputs, FillOutputs, PeekOutputs, SealOutputs


def fault(place):
    return int(os.environ["FAULT"] == place)


def break_at(place):
    assert not fault(place), "broken"


class Driver:
    def __init__(self):
        break_at("set-up")

    def fill(self):
        return FillOutputs(5)

    def peek(self):
        return PeekOutputs(5 + fault("peek"))

    def drain(self):
        break_at("crash")
        return DrainOutputs(fault("drain"))

    def seal(self):
        return SealOutputs(0)

    def tear_down(self):
        break_at("tear-down")
