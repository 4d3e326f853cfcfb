"""The Python libraries, each with the actions and input ranges of its spec in `systems/`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measure import ROOT

Inputs = dict[str, Any]


def always(driver: Any, action: str, inputs: Inputs) -> bool:
    return True


@dataclass(frozen=True)
class Library:
    name: str
    package: str
    actions: Mapping[str, Mapping[str, Sequence[object]]]
    """Whatever else the spec asks of a driver is an observation."""
    offers: Callable[[Any, str, Inputs], bool] = always
    """Whether the spec has a transition for a call."""
    listed_faults: str | None = None
    """A file of the reference data. Without one, faults are seeded by rule."""

    @property
    def spec(self) -> Path:
        return ROOT / "benches/systems" / self.name / f"{self.name}.tspec"

    @property
    def driver(self) -> Path:
        return self.spec.with_name("driver.py")


def upto(last: int) -> range:
    return range(1, last + 1)


def makes_no_tie(driver: Any, action: str, inputs: Inputs) -> bool:
    return all(p != inputs.get("p") or k == inputs["k"] for k, p in driver.priorities().items())


def has_room(driver: Any, action: str, inputs: Inputs) -> bool:
    return bool(driver.size() + {"add": 1, "update": 2}.get(action, 0) <= 10)


SECOND = {"seconds": [1.0]}
LAST = {"last": [False, True]}
K, V, W = ({name: upto(4)} for name in "kvw")
KEY, OTHER, PRIORITY = {"k": upto(5)}, {"other": upto(5)}, {"p": upto(6)}
WORD = {"w": ["a", "b", "aa", "ab", "aba", "abb"]}

CACHE = Library(
    "cache",
    "cachetools",
    {
        "put": {**K, "v": upto(2)},
        **dict.fromkeys(["get", "has", "delete"], K),
        **dict.fromkeys(["popitem", "size", "clear"], {}),
        "wait": SECOND,
    },
    listed_faults="faults/cache/faults.jsonl",
)
BIDICT = Library(
    "bidict",
    "bidict",
    {
        **dict.fromkeys(["assign", "put", "forceput"], K | V),
        "putall": {**K, **V, "k2": upto(4), "v2": upto(4)},
        **dict.fromkeys(["get", "pop"], K),
        **dict.fromkeys(["key_of", "delete_value"], V),
        "popitem": LAST,
        "move_to_end": {**K, **LAST},
        "clear": {},
    },
)
PQDICT = Library(
    "pqdict",
    "pqdict",
    {
        **dict.fromkeys(["assign", "additem", "updateitem", "pushpopitem"], KEY | PRIORITY),
        **dict.fromkeys(["topitem", "popitem"], {}),
        **dict.fromkeys(["pop", "delete"], KEY),
        **dict.fromkeys(["replace_key", "swap_priority"], KEY | OTHER),
    },
    makes_no_tie,
)
PYBREAKER = Library(
    "pybreaker",
    "pybreaker",
    {
        "succeed": {"x": upto(2)},
        **dict.fromkeys(["fail", "decline", "force_open", "force_half_open", "force_closed"], {}),
        "wait": SECOND,
    },
)
SORTEDCONTAINERS = Library(
    "sortedcontainers",
    "sortedcontainers",
    {
        **dict.fromkeys(["add", "discard", "remove", "find", "tally", "bisect"], V),
        **dict.fromkeys(["update", "between"], V | W),
        **dict.fromkeys(["pop", "at"], {"i": range(-11, 11)}),
        "clear": {},
    },
    has_room,
)
PYGTRIE = Library(
    "pygtrie",
    "pygtrie",
    {
        **dict.fromkeys(["assign", "setdefault", "replace_branch"], {**WORD, "v": upto(2)}),
        **dict.fromkeys(["get", "pop", "delete", "delete_branch"], WORD),
        **dict.fromkeys(["probe", "branch", "prefixes", "longest_prefix"], WORD),
        "clear": {},
    },
)
