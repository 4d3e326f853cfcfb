"""`tspec validate` against a generator that knows the answers, and against the published schema."""

import json
import sys

import jsonschema
import pytest


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_verdicts_equal_the_planted_truth(run, tspec, root, tmp_path, seed):
    generator = root / "benches/peers/make_log.py"
    run(sys.executable, generator, tmp_path / "link", "--events", 30_000, "--seed", seed)
    truth = json.loads((tmp_path / "link.truth.json").read_text())
    for log in ("link.csv", "link.jsonl"):
        flags = ["--emit", "json", "--max-failures", 1000]
        done = tspec("validate", "tests/specs/link.tspec", tmp_path / log, *flags, status=1)
        answered, asked_first, alive = json.loads(done.stdout)["rules"]

        def times(records):
            return [record["time_ns"] // 1000 for record in records]

        assert times(answered["failures"]) == truth["P1"]
        assert times(answered["waiting"]) == truth["pending"]
        assert times(asked_first["failures"]) == truth["P2"]
        assert times(failure["witness"] for failure in alive["failures"]) == truth["P3"]


@pytest.mark.parametrize(
    ("spec", "log"),
    [
        ("examples/launcher/launcher.tspec", "examples/launcher/fault.csv"),
        ("examples/can/bus.tspec", "examples/can/drive.log"),
        ("examples/drive/drive.tspec", "examples/drive/drive.csv"),
        ("examples/server/server.tspec", "examples/server/syslog.log"),
        ("tests/specs/link.tspec", "tests/diagnostics/logs/inputs/damaged.csv"),
    ],
)
def test_json_fits_its_schema(tspec, root, spec, log):
    schema = json.loads((root / "docs/schemas/verdicts.json").read_text())
    done = tspec("validate", spec, log, "--emit", "json", status=1)
    jsonschema.validate(json.loads(done.stdout), schema)
