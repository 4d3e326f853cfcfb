"""Writes a target's seeds and dictionary into a folder: `prepare.py TARGET FOLDER`.

The seeds are the project's own files, and every long string in its tests and manual; the fuzzer
keeps those that reach new code. The dictionary is the short strings in the reader's source.
"""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# The extensions of a target's files, the tests that hold more, and the code that reads them.
TARGETS = {
    "language": ("tspec", "", "syntax check"),
    "engines": ("tspec", "", "syntax/token.rs check/builtin.rs options.rs"),
    "rules": ("", "", "syntax/token.rs check/builtin.rs"),
    "pict": ("pict", "factors", "import/combinatorial"),
    "seed-rows": ("", "", "import/combinatorial import/table"),
    "acts": ("acts", "factors", "import/combinatorial"),
    "dot": ("dot", "diagrams", "import/diagram"),
    "graphwalker": ("json", "diagrams", "import/diagram"),
    "graphml": ("graphml", "diagrams", "import/diagram"),
    "xstate": ("json", "diagrams", "import/diagram"),
    "mermaid": ("mmd", "diagrams", "import/diagram"),
    "plantuml": ("puml plantuml", "diagrams", "import/diagram"),
    "scxml": ("scxml", "diagrams", "import/diagram"),
    "matrix": ("csv", "diagrams", "import/diagram import/table"),
    "reqif": ("reqif", "documents", "import/requirements"),
    "table": ("csv xlsx", "documents", "import/requirements import/table"),
    "owl": ("ofn", "documents", "import/requirements/owl"),
    "english": ("txt", "prose", "import/prose/language/english"),
    "korean": ("", "prose", "import/prose/language/korean"),
    "dbc": ("", "", "import/dbc"),
    "csv": ("csv", "logs", "log"),
    "json-lines": ("jsonl", "logs", "log"),
    "text": ("log", "logs", "log"),
    "json-batches": ("jsonl", "logs", "log/format/batches.rs"),
    "logfmt": ("log", "logs", "log/format/logfmt.rs"),
    "candump": ("log", "logs", "log/format/can"),
    "asc": ("asc", "logs", "log/format/can"),
    "trc": ("trc", "logs", "log/format/can"),
    "blf": ("blf", "logs", "log/recording/blf.rs"),
    "mf4-frames": ("mf4", "logs", "log/recording/mf4"),
    "mf4-channels": ("mf4", "logs", "log/recording/mf4"),
    "times": ("", "", "log/time.rs log/calendar.rs"),
    "lock": ("lock", "", "lock"),
    "analyze": ("csv xlsx xml", "analyze", "stats/results import/table"),
    "junit": ("xml", "report", "import/junit.rs"),
    "results": ("", "report", "stats/trace"),
    "driver": ("", "", "run"),
}

STRING = re.compile(r'r#"(.*?)"#|"((?:[^"\\]|\\.)*)"|\'\\?"\'|//[^\n]*', re.DOTALL)
FENCE = re.compile(r"^```\w+\n(.*?)^```", re.DOTALL | re.MULTILINE)
ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "\n": ""}


def strings(place: Path) -> Iterator[bytes]:
    for file in [place] if place.is_file() else sorted(place.rglob("*.rs")):
        for raw, plain in STRING.findall(file.read_text()):
            plain = re.sub(r"(?s)\\(.)", lambda found: ESCAPES.get(found[1], found[1]), plain)
            yield (raw or plain).encode()


def seeds(target: str) -> Iterator[bytes]:
    extensions, tests, _ = TARGETS[target]
    yield from (file.read_bytes() for file in ROOT.glob(f"fuzz/seeds/{target}*"))
    data = [os.environ["TSPEC_DATA"]] if "TSPEC_DATA" in os.environ else []
    for folder in ["tests", "examples", "stdlib", *data]:
        for extension in extensions.split():
            yield from (file.read_bytes() for file in (ROOT / folder).rglob(f"*.{extension}"))
    yield from (file.read_bytes() for file in ROOT.glob(f"examples/prose-{target}/*"))
    yield from (text for text in strings(ROOT / "tests" / tests) if len(text) > 30)
    for page in ROOT.glob("docs/*.md"):
        yield from (text.encode() for text in FENCE.findall(page.read_text()))


def main(target: str, folder: Path) -> None:
    (folder / "seeds").mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(sorted(set(seeds(target)))):
        (folder / "seeds" / str(number)).write_bytes(seed)
    texts = [text for place in TARGETS[target][2].split() for text in strings(ROOT / "src" / place)]
    words = {word for text in texts for word in text.split() if len(word) < 32}
    words |= {b"9223372036854775807", b"4294967296", b"1e308", "İß한\u2028".encode()}
    lines = ('"' + "".join(f"\\x{byte:02x}" for byte in word) + '"\n' for word in sorted(words))
    (folder / "dictionary").write_text("".join(lines))


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in TARGETS:
        sys.exit(f"choose a target from: {' '.join(TARGETS)}")
    main(sys.argv[1], Path(sys.argv[2]))
