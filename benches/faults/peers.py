"""The peers choose their calls on the right library.

Neither learns from a test that passes, so it would make the same calls on a faulty library up to
its first failure. One recording therefore serves for every fault.
"""

import os
import random
from contextlib import suppress
from typing import Any

from faults.runs import Recorder, Run, Subject
from faults.scores import FOLDER


class Enough(BaseException):
    """Ends Hypothesis's search, which counts examples and not steps."""


def walk(subject: Subject, seed: int, steps: int) -> list[Run]:
    """One unbroken run, with each action and then each input drawn uniformly."""
    choose = random.Random(seed).choice
    actions = list(subject.library.actions.items())
    run: Run = []
    recorder = Recorder(subject, run)
    while steps > 0:
        action, ranges = choose(actions)
        steps -= recorder.take_step(action, {name: choose(it) for name, it in ranges.items()})
    return [run]


def state_machine(subject: Subject, seed: int, steps: int) -> list[Run]:
    """A `RuleBasedStateMachine` with a rule for each action, and examples of the default length."""
    os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = str(FOLDER / "hypothesis")
    # Imported here, since it is slow to load and most runs find its results kept.
    import hypothesis
    from hypothesis import stateful, strategies

    runs: list[Run] = []

    class Fresh(stateful.RuleBasedStateMachine):
        def __init__(self) -> None:
            super().__init__()
            runs.append([])
            self.recorder = Recorder(subject, runs[-1])

    def rule(action: str) -> object:
        def step(machine: Fresh, **inputs: object) -> None:
            nonlocal steps
            if steps == 0:
                raise Enough
            steps -= machine.recorder.take_step(action, inputs)

        step.__name__ = action
        ranges = subject.library.actions[action]
        drawn: dict[str, Any] = {name: strategies.sampled_from(it) for name, it in ranges.items()}
        return stateful.rule(**drawn)(step)  # type: ignore[no-untyped-call]

    machine = type("Machine", (Fresh,), {name: rule(name) for name in subject.library.actions})
    settings = hypothesis.settings(
        max_examples=steps,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    # Hypothesis may take the example that is cut short for a flaky one.
    with suppress(Enough, hypothesis.errors.FlakyStrategyDefinition):
        stateful.run_state_machine_as_test(hypothesis.seed(seed)(machine), settings=settings)
    assert steps == 0, "Hypothesis stopped early"
    return runs


PEERS = {"Hypothesis": state_machine, "Random walk": walk}
