"""A simulated launcher, for `tspec run` and pytest. Its clock is simulated too."""

import tempfile
from pathlib import Path

from interface import Operator, PowerOnOutputs

#: For each configuration, how long a unit takes to acknowledge its start, in seconds.
ACKNOWLEDGEMENTS = {"nominal": 0.03, "slow-bus": 0.25}

#: The unit whose coolant line the operator closes.
FAULTY_UNIT = 2


class Driver:
    """Implements `interface.System`."""

    @staticmethod
    def configurations() -> list[str]:
        return list(ACKNOWLEDGEMENTS)

    @staticmethod
    def verdict(test: str, outcome: str) -> None:
        print(f"launcher: {test} {outcome}", flush=True)

    def __init__(self) -> None:
        self._acknowledgement = ACKNOWLEDGEMENTS["nominal"]
        self._now = 0.0
        self._messages: list[tuple[float, str]] = []
        self._folder = tempfile.TemporaryDirectory()

    def configure(self, name: str) -> None:
        self._acknowledgement = ACKNOWLEDGEMENTS[name]

    def power_on(self, unit: int) -> PowerOnOutputs:
        if not Operator.consent(f"Apply power to unit {unit}?"):
            return PowerOnOutputs(ready=False)
        Operator.progress(f"unit {unit} is powered")
        self._messages += [
            (self._now, "AAAA,Y1,MOVING,,"),
            (self._now + 4.2, "AAAA,Y1,REACHED,,"),
            (self._now + 5, f"AAAC,Y2,START,{unit},"),
            (self._now + 5 + self._acknowledgement, f"ACK,,,{unit},"),
            (self._now + 11, "AAAA,Y1,IDLE,,"),
        ]
        if unit == FAULTY_UNIT:
            self._messages += [
                (self._now + 8, f"FAULT,,,{unit},112"),
                (self._now + 20, f"FAULT,,,{unit},503"),
                (self._now + 24.5, f"AAAC,Y2,RESET,{unit},"),
                (self._now + 70, "AAAA,Y1,IDLE,,"),
            ]
        return PowerOnOutputs(ready=True)

    def wait(self, seconds: float) -> None:
        self._now += seconds

    def logs(self) -> list[Path]:
        sent = [f"{time:.3f},{rest}" for time, rest in sorted(self._messages) if time <= self._now]
        log = Path(self._folder.name) / "bus.csv"
        log.write_text("\n".join(["time,type,conn,value,unit,code", *sent, ""]))
        return [log]

    def tear_down(self) -> None:
        self._folder.cleanup()
