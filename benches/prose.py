"""How often the prose importer agrees with labelled sentences, and with MeCab-ko on endings.

Every third row of each file (index 2 modulo 3) is held out: the grammar was written without it.
Of the detection data, which is in the order of its documents, every third block of 100 rows is.
Further files in that data's form may be given as arguments.
"""

import importlib
import itertools
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from measure import TSPEC, data, table

Row = dict[str, Any]
Pair = tuple[Row, Row]
FUNCTION_WORDS = {"the", "a", "an", "do", "does", "did", "is", "are"}
LEAST_OVERLAP = 0.6
BLOCK = 100
#: A held-out sentence that shares this much of its words with a known one is not unseen.
NEAR_COPY = 0.7


def rows_of(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def imported(rows: list[Row]) -> list[Pair]:
    """Each row with what tspec made of it."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sentences.txt")
        texts = (
            f"S-{index}: {' '.join(row['sentence'].split())}" for index, row in enumerate(rows)
        )
        path.write_text("\n\n".join(texts), encoding="utf-8")
        command = [str(TSPEC), "import", str(path), "--emit", "json"]
        output = subprocess.run(command, capture_output=True, check=True).stdout
    found: dict[str, Row] = {}
    for sentence in json.loads(output)["sentences"]:
        if not found.get(sentence["id"], {}).get("causes"):
            found[sentence["id"]] = sentence
    nothing: Row = {"causes": [], "unread_cues": []}
    return [(row, found.get(f"S-{index}", nothing)) for index, row in enumerate(rows)]


def read(name: str) -> tuple[list[Pair], list[Pair]]:
    """The rows of a file that are in view, and those held out."""
    pairs = imported(rows_of(data() / "requirements" / name))
    return [pair for index, pair in enumerate(pairs) if index % 3 != 2], pairs[2::3]


def overlap(left: str, right: str) -> float:
    first, second = (
        {re.sub(r"(ing|ed|es|e|s)$", "", word) for word in words - FUNCTION_WORDS}
        for words in (set(re.findall(r"\w+", text.lower())) for text in (left, right))
    )
    return len(first & second) / max(1, len(first | second))


def matching(gold: list[str], found: list[str]) -> list[int] | None:
    """For each found statement, the gold one that it is."""
    if len(gold) != len(found):
        return None
    best = [max(range(len(gold)), key=lambda at: overlap(gold[at], text)) for text in found]
    is_close = all(
        overlap(gold[at], text) >= LEAST_OVERLAP for at, text in zip(best, found, strict=True)
    )
    return best if is_close and len(set(best)) == len(gold) else None


def holds(formula: str, values: list[bool]) -> bool:
    if not re.fullmatch(r"(c\d+|and|or|not|[() ])+", formula):
        raise ValueError(formula)
    return bool(eval(formula, {f"c{index}": value for index, value in enumerate(values)}))


def has_right_graph(gold: Row, found: Row) -> bool:
    causes, effects = (matching(gold[key], found[key]) for key in ("causes", "effects"))
    if not causes or not effects or found["further"]:
        return False
    return all(
        (holds(gold["formula"], list(values)) != (at in gold["negated_effects"]))
        == (
            holds(found["formula"], [values[c] for c in causes])
            != (own in found["negated_effects"])
        )
        for values in itertools.product([False, True], repeat=len(causes))
        for own, at in enumerate(effects)
    )


def has_right_split(gold: Row, found: Row) -> bool:
    return all(
        re.findall(r"\w+", gold[key]) == re.findall(r"\w+", found[key] or "")
        for key in ("condition", "result")
    )


def score(
    title: str, name: str, counts: Callable[[Row], object], is_right: Callable[[Row, Row], bool]
) -> list[str]:
    cells = [title]
    for part in read(name):
        pairs = [(gold, found) for gold, found in part if counts(gold)]
        wrong = [found for gold, found in pairs if not is_right(gold, found)]
        right = len(pairs) - len(wrong)
        silent = sum(not found["warnings"] for found in wrong)
        cells += [f"{right}/{len(pairs)} ({right / len(pairs):.1%})", str(silent)]
    return cells


def endings(pairs: list[Pair]) -> list[str]:
    """Words that end in a connective ending, by both analysers."""
    tagger = importlib.import_module("mecab_ko").Tagger()
    both = ours = theirs = 0
    for _, found in pairs:
        own = Counter(
            re.sub(r".*[^가-힣]", "", morpheme["word"])
            for morpheme in found["morphemes"]
            if morpheme["tag"] == "EC"
        )
        peer: Counter[str] = Counter()
        text, end = found["text"].rstrip(".") + ".", 0
        for line in tagger.parse(text).splitlines()[:-1]:
            surface, features = line.split("\t")
            end = text.index(surface, end) + len(surface)
            if features.split(",")[0].endswith("EC") and not text[end : end + 1].isalpha():
                peer[re.sub(r".*[^가-힣]", "", text[:end])] += 1
        both, ours, theirs = both + (own & peer).total(), ours + own.total(), theirs + peer.total()
    return [f"{both}/{ours} ({both / ours:.1%})", f"{both}/{theirs} ({both / theirs:.1%})"]


def detection_parts() -> tuple[list[Row], list[Row]]:
    """The rows in view, and the held-out ones that are no near copy of any sentence in view."""

    def words(row: Row) -> set[str]:
        return set(re.findall(r"\w+", row["sentence"].lower()))

    def is_unseen(own: set[str]) -> bool:
        return all(len(own & other) < NEAR_COPY * len(own | other) for other in known)

    folder = data() / "requirements" / "en"
    rows = rows_of(folder / "cira_detection.jsonl")
    in_view = [row for index, row in enumerate(rows) if index // BLOCK % 3 != 2]
    held_out = [row for index, row in enumerate(rows) if index // BLOCK % 3 == 2]
    graphs = [rows_of(folder / f"{name}.jsonl") for name in ("cira", "specmate", "treebank")]
    known = [words(row) for row in itertools.chain(in_view, *graphs)]
    return in_view, [row for row in held_out if is_unseen(words(row))]


def detection(title: str, pairs: list[Pair]) -> list[str]:
    def share(label: bool, *keys: str) -> str:
        hits = [any(map(found.get, keys)) for gold, found in pairs if gold["causal"] == label]
        return f"{sum(hits)}/{len(hits)} ({sum(hits) / len(hits):.1%})"

    either = ("causes", "unread_cues")
    return [title, share(True, "causes"), share(False, "causes"), share(True, *either)]


def detections() -> None:
    def demands(pairs: list[Pair]) -> list[Pair]:
        return [pair for pair in pairs if re.search(r"(?i)\b(shall|must)\b", pair[0]["sentence"])]

    in_view, held_out = map(imported, detection_parts())
    table(
        ["Sentences", "Found", "False finds", "Found or listed"],
        [
            *(detection(path.stem, imported(rows_of(path))) for path in map(Path, sys.argv[1:])),
            detection("CiRA, held out", held_out),
            detection('CiRA, held out, with "shall" or "must"', demands(held_out)),
            detection("CiRA, in view", in_view),
        ],
    )


def main() -> None:
    def is_plain(row: Row) -> bool:
        return bool(row["contiguous"]) and row["cue"] in ("if", "when")

    def is_trusted(row: Row) -> bool:
        return not row.get("doubtful_gold")

    def has_condition(_: Row, found: Row) -> bool:
        return bool(found["causes"])

    detections()
    table(
        [
            "Sentences",
            "Right, in view",
            "Wrong, no warning",
            "Right, held out",
            "Wrong, no warning",
        ],
        [
            score("CiRA", "en/cira.jsonl", bool, has_right_graph),
            score("CiRA, without doubtful labels", "en/cira.jsonl", is_trusted, has_right_graph),
            score("Specmate", "en/specmate.jsonl", bool, has_right_graph),
            score(
                "Treebank: contiguous, if or when", "en/treebank.jsonl", is_plain, has_right_graph
            ),
            score("Treebank: all", "en/treebank.jsonl", bool, has_right_graph),
            score(
                "MoAI: the split",
                "ko/moai_specs.jsonl",
                lambda row: "condition" in row,
                has_right_split,
            ),
            score(
                "FuSa: a condition",
                "ko/fusa_automotive.jsonl",
                lambda row: row["has_condition_cue"],
                has_condition,
            ),
        ],
    )
    print()
    parts = zip(read("ko/moai_specs.jsonl"), read("ko/fusa_automotive.jsonl"), strict=True)
    table(
        ["Connective endings", "Ours that MeCab-ko finds", "MeCab-ko's that we find"],
        [
            [title, *endings(first + second)]
            for title, (first, second) in zip(["In view", "Held out"], parts, strict=True)
        ],
    )


if __name__ == "__main__":
    main()
