"""Records calls on the right library, and finds where a faulty one first answers otherwise."""

import sys
from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from faults.isolation import Hang, allow
from faults.libraries import Inputs, Library

#: CPU seconds after which one call, which should take microseconds, has hung.
PATIENCE = 0.05


class Call(NamedTuple):
    method: str
    arguments: tuple[object, ...]
    inputs: Inputs
    answer: str


#: The calls that one fresh system gets, observations among them.
Run = list[Call]


class Subject:
    """A library's driver, loaded from a generated folder. A process can load only one."""

    def __init__(self, library: Library, folder: Path) -> None:
        sys.path.insert(0, str(folder))
        self.library = library
        self.start: Callable[[], Any] = import_module("driver").Driver
        self._raises: dict[str, list[str]] = import_module("structures").RAISES
        methods = [name for name in vars(import_module("interface").System) if name[0] != "_"]
        assert set(library.actions) <= set(methods), "the peers have an action that the spec lacks"
        self.observations = [it for it in methods if it not in [*library.actions, "tear_down"]]

    def describe(self, method: str, result: object) -> str:
        """All that a spec can tell of a result: no set's order, and no exception's message."""
        if result is None or isinstance(result, (int, str, list)):
            return repr(result)
        if isinstance(result, Exception):
            kinds = [kind.__name__ for kind in type(result).__mro__]
            declared = (kind for kind in kinds if kind in self._raises.get(method, []))
            return f"raises {next(declared, 'an undeclared exception')}"
        if isinstance(result, dict):
            return repr(sorted(map(repr, result.items())))
        if isinstance(result, set):
            return repr(sorted(map(repr, result)))
        if hasattr(result, "__dataclass_fields__"):
            return ", ".join([self.describe(method, field) for field in vars(result).values()])
        return repr(result)

    def steps(self, run: Iterable[Call]) -> int:
        return sum(call.method in self.library.actions for call in run)

    def difference(self, run: Run) -> int | None:
        """How many calls are made when the loaded library first answers otherwise, if it does."""
        made = 0
        try:
            allow(PATIENCE)
            driver = self.start()
            for method, arguments, inputs, answer in run:
                made += 1
                if made % 32 == 0:
                    allow(PATIENCE)
                try:
                    result = getattr(driver, method)(*arguments, **inputs)
                except Exception as error:
                    result = error
                if self.describe(method, result) != answer:
                    return made
        except (Exception, Hang):
            return made
        finally:
            allow(0)
        return None

    def first_catch(self, runs: Sequence[Run]) -> int | None:
        """The step that first shows a difference, counted through all the runs."""
        for number, run in enumerate(runs):
            if (made := self.difference(run)) is not None:
                return sum(map(self.steps, runs[:number])) + self.steps(run[:made])
        return None


class Recorder:
    """Stands in for a fresh driver."""

    def __init__(self, subject: Subject, run: Run) -> None:
        self._subject, self._run, self._driver = subject, run, subject.start()

    def __getattr__(self, method: str) -> Callable[..., object]:
        def call(*arguments: object, **inputs: object) -> object:
            try:
                result = getattr(self._driver, method)(*arguments, **inputs)
            except Exception as error:
                result = error
            answer = self._subject.describe(method, result)
            self._run.append(Call(method, arguments, inputs, answer))
            if isinstance(result, Exception):
                raise result
            return result

        return call

    def take_step(self, action: str, inputs: Inputs) -> bool:
        """Make a call and every observation, if the spec offers that call here."""
        if not self._subject.library.offers(self._driver, action, inputs):
            return False
        try:
            getattr(self, action)(**inputs)
        except Exception:
            if "undeclared" in self._run[-1].answer:
                raise
        for observation in self._subject.observations:
            getattr(self, observation)()
        return True
