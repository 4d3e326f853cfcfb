"""Suites made from random SCXML charts are replayed on the SCION interpreter."""

import os
import random
import re

import pytest
from interpreter import Case, assert_agrees, replay

CHARTS = int(os.environ.get("TSPEC_CHARTS", "30"))
EVENTS = ["a", "b", "c"]


class Chart:
    """Nested and parallel states, with code that gives another result in any other order."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.ids, self.leaves, self.targets = [], [], []
        states = [self.grow(0) for _ in range(2)]
        data = '<datamodel><data id="x" expr="0"/></datamodel>'
        body = "\n".join(map(self.write, states))
        self.text = f'<scxml xmlns="http://www.w3.org/2005/07/scxml">{data}\n{body}</scxml>'

    def chance(self, probability):
        return self.random.random() < probability

    def grow(self, depth, may_end=False):
        name = f"S{len(self.ids)}"
        self.ids.append(name)
        self.targets.append(name)
        if not self.chance([0.8, 0.6, 0.15, 0][depth]):
            self.leaves.append(name)
            is_final = may_end and self.chance(0.3)
            return name, "final" if is_final else "state", [], None
        kind = "parallel" if self.chance([0.6, 0.2, 0.2][depth]) else "state"
        children = [self.grow(depth + 1), self.grow(depth + 1, may_end=kind == "state")]
        history = self.random.choice(["deep", "shallow"]) if self.chance(0.2) else None
        self.targets += [f"H{name}"] * bool(history)
        return name, kind, children, history

    def condition(self):
        if self.chance(0.3):
            return f"In('{self.random.choice(self.ids)}')"
        return f"x {self.random.choice(['==', '!=', '&gt;'])} {self.random.randrange(4)}"

    def code(self, may_raise=False):
        if may_raise and self.chance(0.25):
            return '<send event="j"/>' * self.chance(0.5) + '<raise event="i"/>'
        value = f"(x * {self.random.randint(1, 3)} + {self.random.randint(1, 4)}) % 5"
        assign = f'<assign location="x" expr="{value}"/>'
        return f'<if cond="x != 2">{assign}</if>' if self.chance(0.15) else assign

    def transition(self, name):
        inner = ["i", "j", f"done.state.{name}"]
        event = self.random.choice(EVENTS if self.chance(0.75) else inner)
        parts = [f'event="{event}"']
        parts += [f'cond="{self.condition()}"'] * self.chance(0.25)
        place = self.ids.index(name)
        near = self.ids[max(place - 1, 0) : place + 2]
        target = self.random.choice(near if self.chance(0.6) else self.targets)
        # To enter a final state on `done` could go on for ever.
        target = "S0" if event.startswith("done") else target
        parts += [f'target="{target}"'] * self.chance(0.8)
        parts += ['type="internal"'] * self.chance(0.2)
        code = self.code(may_raise=event in EVENTS) * self.chance(0.6)
        return f"<transition {' '.join(parts)}>{code}</transition>"

    def write(self, state):
        name, kind, children, history = state
        lines = [f"<{tag}>{self.code()}</{tag}>" for tag in ("onentry", "onexit")]
        lines = [line for line in lines if self.chance(0.2)]
        if kind != "final":
            lines += [self.transition(name) for _ in range(self.random.randint(0, 2))]
            eventless = '<transition cond="x == 3"><assign location="x" expr="0"/></transition>'
            lines += [eventless] * self.chance(0.1)
        lines += map(self.write, children)
        if history:
            default = f'<transition target="{children[-1][0]}"/>'
            lines.append(f'<history id="H{name}" type="{history}">{default}</history>')
        return "\n".join([f'<{kind} id="{name}">', *lines, f"</{kind}>"])


class Regions(Chart):
    """Regions that mostly keep to their own data, and watch each other's states."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.ids, self.leaves, self.targets, self.parents = [], [], [], {}
        states = [self.grow(0, "parallel"), self.grow(3, "state")]
        self.parallels = [state for state in self.walk(states) if state[1] == "parallel"]
        self.rarity = self.random.choice([0.02, 0.06, 0.15])
        data = "".join(f'<data id="{name}" expr="0"/>' for name in ["x", "y", "z", "fuel"])
        body = "\n".join([f"<datamodel>{data}</datamodel>", *map(self.write, states)])
        self.text = f'<scxml xmlns="http://www.w3.org/2005/07/scxml">{body}</scxml>'

    def walk(self, states):
        return [inner for state in states for inner in [state, *self.walk(state[2])]]

    def grow(self, depth, kind, parent=None):
        name = f"S{len(self.ids)}"
        self.ids.append(name)
        self.parents[name] = parent
        if depth == 3 or (kind == "state" and depth == 2):
            return name, kind, [], None
        children = []
        for _ in range(self.random.choice([2, 2, 3])):
            is_nested = depth == 1 and kind == "state" and len(self.ids) < 9 and self.chance(0.15)
            inner = (0.5, "parallel") if is_nested else (int(depth) + 1, "state")
            children.append(self.grow(*inner, name))
        return name, kind, children, None

    def variable(self, name):
        while self.parents[name] not in (None, "S0"):
            name = self.parents[name]
        regions = [state for state in self.ids if self.parents[state] == "S0"]
        is_own = name in regions and not self.chance(2 * self.rarity)
        return "xyz"[regions.index(name) if is_own else self.random.randrange(3)]

    def assignment(self, name):
        value = f"({self.variable(name)} * 2 + {self.random.randint(1, 2)}) % 3"
        assign = f'<assign location="{self.variable(name)}" expr="{value}"/>'
        if self.chance(self.rarity):
            return f"<if cond=\"In('{self.random.choice(self.ids)}')\">{assign}</if>"
        return assign

    def target(self, name):
        if self.chance(self.rarity):
            regions = self.random.choice(self.parallels)[2][:2]
            return " ".join(self.random.choice(self.walk([region]))[0] for region in regions)
        siblings = [state for state in self.ids if self.parents[state] == self.parents[name]]
        return self.random.choice(self.ids if self.chance(self.rarity) else siblings)

    def transition(self, name):
        conditions = [f"In('{self.random.choice(self.ids)}')"] * self.chance(0.25)
        conditions += [f"{self.variable(name)} != {self.random.randrange(3)}"] * self.chance(0.2)
        code = self.assignment(name) * self.chance(0.4)
        if self.chance(0.1):
            # Each eventless transition burns fuel, so that they come to rest.
            fuel = self.random.randint(1, 2)
            parts, code = [], f'{code}<assign location="fuel" expr="{fuel - 1}"/>'
            conditions.append(f"fuel == {fuel}")
        elif self.chance(self.rarity):
            parts = ['event="i"']
        else:
            parts = [f'event="{self.random.choice(EVENTS)}"']
            code += '<raise event="i"/>' * self.chance(self.rarity)
            code += '<assign location="fuel" expr="2"/>' * self.chance(0.2)
        parts += [f'cond="{" &amp;&amp; ".join(conditions)}"'] * bool(conditions)
        parts += [f'target="{self.target(name)}"'] * self.chance(0.9)
        return f"<transition {' '.join(parts)}>{code}</transition>"

    def write(self, state):
        name, kind, children, _ = state
        tags = [tag for tag in ("onentry", "onexit") if self.chance(0.12)]
        lines = [f"<{tag}>{self.assignment(name)}</{tag}>" for tag in tags]
        count = self.chance(0.25) if children else self.random.randint(1, 2)
        lines += [self.transition(name) for _ in range(count)]
        return "\n".join(
            [f'<{kind} id="{name}">', *lines, *map(self.write, children), f"</{kind}>"]
        )


class Timers(Chart):
    """States whose timeouts race, and that are awaited in the state itself or further inside."""

    def write(self, state):
        name, kind, children, _ = state
        head, *lines = super().write(state).split("\n")
        if kind != "final" and self.chance(0.3):
            delay = self.random.choice([100, 200, 300])
            send = f'<send id="T{name}" event="late{name}" delay="{delay}ms"/>'
            answer = re.sub(r'event="[^"]*"', f'event="late{name}"', self.transition(name))
            answer = re.sub(r"<send[^>]*>|<raise[^>]*>", "", answer)
            cancel = f'<onexit><cancel sendid="T{name}"/></onexit>'
            lines.insert(0, f"<onentry>{send}</onentry>{cancel}")
            inner = [index for index, line in enumerate(lines) if line.startswith("<state")]
            place = self.random.choice(inner) + 1 if children and inner and self.chance(0.5) else 0
            lines.insert(place, answer)
        return "\n".join([head, *lines])


class Structures(Chart):
    """Code on an array and an object, which shows in `x` and in the guards."""

    def __init__(self, seed):
        super().__init__(seed)
        data = '<data id="q" expr="[1]"/><data id="o" expr="({on: false, at: {n: 0}})"/>'
        self.text = self.text.replace("</datamodel>", f"{data}</datamodel>")

    def condition(self):
        number = self.random.randrange(3)
        on_array = [f"q.length == {number}", f"q[{number}] != 1", f"q.includes({number})"]
        return self.random.choice([*on_array, "o.on", f"o.at.n == {number}"])

    def code(self, may_raise=False):
        scripts = [
            f"if (q.length &lt; 3) q.{self.random.choice(['push', 'unshift'])}(o.at.n);",
            "q.pop(); x = q.length;",
            "q.shift(); o.on = !o.on;",
            "o.at.n = (o.at.n + 1) % 3; x = o.at.n;",
        ]
        return f"<script>{self.random.choice(scripts)}</script>"


KINDS = [(kind, seed) for kind in (Chart, Regions) for seed in range(CHARTS)]
KINDS += [(kind, seed) for kind in (Timers, Structures) for seed in range(CHARTS // 3)]


@pytest.fixture(scope="module")
def cases(tspec, run, npm_packages, tmp_path_factory):
    """Each chart with its tests, a random walk, and what SCION makes of those."""
    made = {}
    for kind, seed in KINDS:
        chart = kind(seed)
        path = tmp_path_factory.mktemp(f"{kind.__name__}{seed}_") / "chart.scxml"
        path.write_text(chart.text)
        # A walk does not know how far a list may grow.
        walk = chart.random.choices(EVENTS, k=100 * (kind is not Structures))
        made[kind, seed] = Case(tspec, path, chart.text, walk)
    replay(made.values(), run, npm_packages)
    return made


@pytest.mark.parametrize(("kind", "seed"), KINDS)
def test_suite_runs_on_an_interpreter(kind, seed, cases, tspec):
    assert_agrees(cases[kind, seed], tspec)
