"""Suites made from random XState machines are replayed on XState 4 and 5."""

import json
import os
import random
import re
from pathlib import Path

import pytest
from interpreter import Case, assert_same_data

MACHINES = int(os.environ.get("TSPEC_CHARTS", "16"))
KINDS = [(version, seed) for version in (4, 5) for seed in range(MACHINES)]


class Machine:
    """Nested and parallel states, with code that gives another result in any other order."""

    def __init__(self, version, seed):
        self.version, self.random, self.nodes = version, random.Random(seed), []
        self.config = {"id": "m", "context": {"x": 0}}
        self.config |= {"predictableActionArguments": True} if version == 4 else {"types": {}}
        # A `*` would answer the event by which the harness tries the eventless transitions again.
        self.has_wildcards = seed % 2 == 1
        self.grow(self.config, [])
        for node, path in self.nodes:
            self.fill(node, path)

    def chance(self, probability):
        return self.random.random() < probability

    def grow(self, node, path):
        self.nodes.append((node, path))
        is_region = bool(path) and path[-1].get("type") == "parallel"
        if not (is_region or self.chance([1, 0.6, 0.2, 0][min(len(path), 3)])):
            if len(path[-1]["states"]) > 1 and self.chance(0.15):
                node["type"] = "final"
            return
        node["states"] = {}
        if not is_region and self.chance(0.3):
            node["type"] = "parallel"
        for _ in range(2 if "type" in node else self.random.randint(2, 3)):
            name = f"S{len(self.nodes)}"
            node["states"][name] = {"id": name}
            self.grow(node["states"][name], [*path, node])
        if "type" not in node:
            node["initial"] = next(iter(node["states"]))
            if path and self.version == 5 and self.chance(0.25):
                depth = self.random.choice(["shallow", "deep"])
                node["states"]["h"] = {"id": f"H{node['id']}", "type": "history", "history": depth}

    def code(self):
        value = f"(context.x * {self.random.randint(1, 3)} + {self.random.randint(1, 4)}) % 5"
        return {"type": "xstate.assign", "assignment": {"x": f"{{{{ {value} }}}}"}}

    def condition(self, may_be_named=True):
        if self.chance(0.4) and may_be_named:
            return {self.guard: self.random.choice(["ready", "full"])}
        if self.chance(0.3):
            state = "#" + self.random.choice(self.nodes[1:])[0]["id"]
            guard = {"type": "stateIn", "stateValue": state}
            return {"in": state} if self.version == 4 else {"guard": guard}
        sign = self.random.choice(["==", "!=", ">"])
        return {self.guard: f"{{{{ context.x {sign} {self.random.randrange(4)} }}}}"}

    @property
    def guard(self):
        return "cond" if self.version == 4 else "guard"

    def target(self, node, path):
        inner = [key for key in node.get("states", {}) if key != "h"]
        if inner and self.chance(0.5):
            return "." + self.random.choice(inner)
        if not path:
            return None
        is_region = path[-1].get("type") == "parallel"
        if self.version == 5 and self.chance(0.3):
            other = self.random.choice(self.nodes[1:])[0]
            is_inside = any(other is outer for outer in [*path, node])
            has_history = "h" in other.get("states", {}) and not is_inside
            return f"#{'H' * has_history}{other['id']}"
        siblings = [key for key in path[-1]["states"] if key != "h"]
        return node["id"] if is_region else self.random.choice(siblings)

    def transition(self, node, path, may_raise=False, is_last=True):
        target = self.target(node, path) if self.chance(0.85) else None
        transition = {"target": target} if target else {}
        transition |= self.condition() if self.chance(0.3) or not is_last else {}
        # Version 4 runs the actions of two regions in an order that changes from step to step.
        pairs = zip(path, [*path[1:], node], strict=False)
        is_later = any(
            outer.get("type") == "parallel" and inner["id"] != next(iter(outer["states"]))
            for outer, inner in pairs
        )
        if self.version == 4 and is_later:
            return transition
        transition["actions"] = [self.code()] * self.chance(0.5)
        if may_raise and self.chance(0.15):
            transition["actions"].append({"type": "xstate.raise", "event": {"type": "i"}})
        if self.version == 5 and self.chance(0.25):
            transition["reenter"] = True
        return transition

    def fill(self, node, path):
        node |= {key: self.code() for key in ("entry", "exit") if path and self.chance(0.2)}
        if node.get("type") == "final":
            return
        events = self.random.sample(["a", "b", "c.d", "i"], self.random.randint(0, 2))
        has_wildcard = self.has_wildcards and self.chance(0.1)
        events += [self.random.choice(["*", "c.*"][: self.version - 3])] * has_wildcard
        node["on"] = {
            event: [
                self.transition(node, path, may_raise=event in "ab", is_last=is_last)
                for is_last in self.random.choice([[True], [True], [False, True]])
            ]
            for event in events
        }
        delays = self.random.sample(["2", "4", "6"], self.chance(0.15) + self.chance(0.05))
        node["after"] = {delay: self.transition(node, path) for delay in delays}
        if self.chance(0.1):
            node["invoke"] = {"id": f"job{node['id']}", "src": "job"}
            node["invoke"]["onDone"] = self.transition(node, path)
        if "states" in node and path and self.chance(0.5):
            node["onDone"] = {"actions": self.code()}
        elif "states" not in node and self.chance(0.15):
            # An eventless transition leads to a later leaf, so that they come to rest.
            states = path[-1]["states"]
            later = list(states)[list(states).index(node["id"]) + 1 :]
            later = [key for key in later if key != "h"]
            node["always"] = [
                {"target": key} | self.condition(may_be_named=not self.has_wildcards)
                for key in later
            ]
            if later and self.chance(0.4):
                node["always"][-1] = {"target": later[-1]}


def as_step(step, version, spec):
    """What the harness is to do for one step of a test."""
    if step["kind"] == "wait":
        return {"wait": step["nanoseconds"] // 10**6, "inputs": {}}
    action = step["action"]
    if action == "leave_Start":
        return {"starts": True, "inputs": step["inputs"]}
    if delay := re.search(rf"after (\d+)ms\.\naction {action}\(", spec):
        return {"wait": int(delay[1]), "inputs": step["inputs"]}
    # Any event has the eventless transitions tried again, and none is waiting for `leave_…`.
    done = "done.invoke." if version == 4 else "xstate.done.actor."
    event = re.sub(r"^(job\w+)_done$", rf"{done}\1", action.replace("c_", "c."))
    return {"event": event, "inputs": step["inputs"]}


@pytest.fixture(scope="module")
def cases(tspec, run, npm_packages, tmp_path_factory):
    """Each machine with its tests, and what XState makes of those."""
    made, jobs = {}, []
    for version, seed in KINDS:
        text = json.dumps(Machine(version, seed).config, indent=1)
        path = tmp_path_factory.mktemp(f"xstate{version}_{seed}_") / "chart.json"
        path.write_text(text)
        case = made[version, seed] = Case(tspec, path, text, [])
        runs = [[as_step(step, version, case.spec) for step in steps] for steps in case.tests]
        jobs.append({"version": version, "text": text, "runs": runs})
    packages = npm_packages("xstate", ["xstate@5.33.4", "xstate4@npm:xstate@4.38.3"])
    env = {"NODE_PATH": str(packages), "NODE_ENV": "production"}
    done = run("node", Path(__file__).with_name("xstate.js"), stdin=json.dumps(jobs), env=env)
    for case, runs in zip(made.values(), json.loads(done.stdout), strict=True):
        case.runs = runs
    return made


@pytest.mark.parametrize(("version", "seed"), KINDS)
def test_suite_runs_on_xstate(version, seed, cases):
    case = cases[version, seed]
    for steps, situations in zip(case.tests, case.runs, strict=True):
        for step, after in zip(steps, situations, strict=True):
            # The import has warned that it does not keep these timeouts in their order.
            if case.tests_timeouts_apart and "wait" in as_step(step, version, case.spec):
                break
            if step["to"] == "Done":
                assert after["done"], (case.folder, step)
                continue
            assert sorted(step["to"].split(", ")) == sorted(after["leaves"]), (case.folder, step)
            # A machine that has ended runs its exit actions, which no later step can show.
            if not after["done"]:
                assert_same_data(case, step, after)


def test_the_suites_are_not_trivial(cases):
    steps = [step for case in cases.values() for steps in case.tests for step in steps]
    assert len(steps) > 5 * len(cases)
    assert any(step["kind"] == "wait" for step in steps)
    assert sum(case.tests_timeouts_apart for case in cases.values()) <= len(cases) // 3
    assert any(step.get("inputs") for step in steps)
