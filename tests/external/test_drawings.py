"""Mermaid's parser and PlantUML find the states and arrows that tspec does, in random diagrams."""

import json
import os
import random
import re
from pathlib import Path

import pytest

DRAWINGS = int(os.environ.get("TSPEC_DRAWINGS", "40"))
HERE = Path(__file__).parent


class Drawing:
    """Blocks that share a few names, and regions that do not. Each arrow has its own event."""

    def __init__(self, seed):
        self.random, self.count = random.Random(seed), 0
        lines = ["[*] --> First", *self.block(list("ABCDEF"), 0), "First --> A : e0"]
        self.text = "\n".join([self.OPENING, *lines, self.CLOSING])

    def pick(self, *choices):
        return self.random.choice(choices)

    def fresh(self, letter):
        self.count += 1
        return f"{letter}{self.count}"

    def block(self, names, depth):
        lines = []
        for _ in range(self.random.randint(2, 7 - 2 * depth)):
            kind = self.pick("arrow", "arrow", "arrow", "remark", "state", "block")
            name = self.pick(*names)
            if kind == "arrow":
                target = self.pick(*names, "[*]")
                lines.append(self.arrow(name, target, self.fresh("e")))
            elif kind == "block" and depth < 2:
                lines += self.composite(names, depth)
            else:
                lines.append(self.remark(name) if kind == "remark" else self.state(name))
        return lines

    def composite(self, names, depth):
        name = self.fresh("P")
        if self.random.random() < 0.3:
            first, second = [self.region() for _ in range(2)]
            inside = [*first, self.divider(), *second]
        else:
            start = self.fresh("S")
            inside = [f"[*] --> {start}", *self.block([*names, start], depth + 1)]
        return [*self.enclosed(name, inside), self.arrow(names[0], name, self.fresh("e"))]

    def region(self):
        names = [self.fresh("R") for _ in range(2)]
        return [f"[*] --> {names[0]}", *self.block(names, 2)]


class Mermaid(Drawing):
    OPENING, CLOSING, FILE = "---\ntitle: Door\n---\nstateDiagram-v2", "", "m.mmd"

    def arrow(self, source, target, event):
        label = self.pick(f" : {event}", f":{event}", f" : <b>{event}</b>", f": {event} %% 5")
        return f"{source}{self.pick('', ':::hot')}{self.pick(' --> ', '-->')}{target}{label}"

    def remark(self, name):
        return self.pick(
            "%% A --> Z",
            "# A --> Z",
            "direction LR",
            "classDef hot fill:#f00",
            f"note left of {name} : A to Z",
            f"note right of {name}\n A --> Z\nend note",
        )

    def state(self, name):
        return self.pick(
            name, f"{name} %% Z", f"{name} : waits", f'state "A b" as {name}', f"state {name}"
        )

    def enclosed(self, name, inside):
        head = self.pick(f"state {name} {{", f"state {name}\n{{", f'state "A b" as {name} {{')
        return [head, *inside, "}"]

    def divider(self):
        return "--"


class PlantUml(Drawing):
    OPENING, CLOSING, FILE = "@startuml\n!define LOOK -[#red]->", "@enduml", "m.puml"

    def arrow(self, source, target, event):
        label = self.pick(event, f"**{event}**", f"<color:red>{event}</color>", f"\\\n {event}")
        if self.random.random() < 0.2:
            return f"{target} {self.pick('<-', '<--', '<-left-')} {source} : {label}"
        shaft = self.pick("->", "-->", "-up->", "-r->", "-[#blue,dashed]->", "LOOK")
        return f"{source} {shaft} {target} : {label}"

    def remark(self, _):
        return self.pick(
            "' A --> Z",
            "/' A --> Z\nB --> Z '/",
            "!ifdef LOOK\n!else\nA --> Z\n!endif",
            "skinparam state {\nBackgroundColor red\n}",
            f'note "A --> Z" as {self.fresh("N")}',
        )

    def state(self, name):
        return self.pick(
            f"state {name}",
            f"{name} : waits",
            f'state "A b" as {name} #pink',
            f'state {name} as "A b" : waits',
        )

    def enclosed(self, name, inside):
        # A qualified name makes a second state of a name that is in use.
        own = [f"state {name}.{self.pick(*'ABC')}"] * (self.random.random() < 0.4)
        own *= not {"--", "||"} & set(inside)
        head, end = self.pick((f"state {name} {{", "}"), (f"state {name} begin", "end state"))
        return [head, *inside, end, *own]

    def divider(self):
        return self.pick("--", "||")


def as_drawn(found):
    """The tool's states and arrows, as paths. A region is known by its first state."""
    states = {key: (name, parent, kind) for key, name, parent, kind in found["states"]}

    def path(key):
        if not key:
            return ()
        name, parent, kind = states[key]
        return (*path(parent), *{"region": (), "end": ("end",)}.get(kind, (name,)))

    real = [key for key, (*_, kind) in states.items() if kind not in ("start", "region", "note")]
    starts = {path(to) for source, to, _ in found["arrows"] if states[source][2] == "start"}
    arrows = {
        event[0]: (path(source), path(target))
        for source, target, label in found["arrows"]
        if (event := re.search(r"e\d+", label))
    }
    regions = {
        frozenset(path(key) for key in real if states[key][1] == region)
        for region, (*_, kind) in states.items()
        if kind == "region"
    }
    return sorted(map(path, real)), starts, arrows, regions


def as_imported(spec):
    paths, initial, open_states, regions = {}, set(), [], {}
    for indent, marks, name in re.findall(r"^( +)((?:\w+ )*)state (\w+)", spec, re.MULTILINE):
        del open_states[len(indent) // 4 - 1 :]
        outer, is_region = open_states[-1] if open_states else ("", False)
        own = "end" if re.search(r"^End$|_end(_\d+)?$", name) else name.split("_")[-1]
        paths[name] = paths.get(outer, ()) + (() if is_region else (own,))
        regions.get(outer, set()).add(paths[name])
        regions |= {name: set()} if is_region else {}
        initial |= {paths[name]} if "initial" in marks else set()
        open_states.append((name, "parallel" in marks))
    arrows = {
        event: (paths[source], paths[target])
        for source, target, event in re.findall(r"^ +(\w+) -> (\w+) on (e\d+)", spec, re.MULTILINE)
    }
    states = sorted(path for name, path in paths.items() if name not in regions)
    return states, initial, arrows, set(map(frozenset, regions.values()))


def assert_agree(kind, command, run, tspec, folder, env=None):
    drawings = [kind(seed) for seed in range(DRAWINGS)]
    done = run(*command, stdin=json.dumps([it.text for it in drawings]), env=env)
    pairs = zip(drawings, json.loads(done.stdout), strict=True)
    accepted = [(drawing.text, found) for drawing, found in pairs if found]
    assert len(accepted) > DRAWINGS * 0.6
    for text, found in accepted:
        (folder / kind.FILE).write_text(text)
        spec = tspec("import", kind.FILE, cwd=folder).stdout
        states, initial, arrows, regions = as_imported(spec)
        drawn_states, starts, drawn_arrows, drawn_regions = as_drawn(found)
        assert states == drawn_states, text + spec
        assert starts <= initial, text + spec
        assert arrows == drawn_arrows, text + spec
        assert drawn_regions <= regions, text + spec


@pytest.fixture
def plantuml(run, tools, system_program):
    """PlantUML's jar from conda-forge. Debian's is too old to know qualified names."""
    system_program("javac", "default-jdk-headless")
    jar = tools / "plantuml/lib/plantuml.jar"
    if not jar.exists():
        install = ["create", "--yes", "--no-deps", "--channel", "conda-forge"]
        run("micromamba", *install, "--prefix", tools / "plantuml", "plantuml=1.2026.5")
    return jar


def test_mermaid_agrees(run, tspec, npm_packages, tmp_path):
    env = {"NODE_PATH": str(npm_packages("mermaid", ["@mermaid-js/diagram-state@13.0.0"]))}
    assert_agree(Mermaid, ["node", HERE / "mermaid.mjs"], run, tspec, tmp_path, env)


def test_plantuml_agrees(run, tspec, plantuml, tmp_path):
    assert_agree(PlantUml, ["java", "-cp", plantuml, HERE / "PlantUml.java"], run, tspec, tmp_path)
