"""What tspec writes fits the schemas that it publishes."""

import json

import jsonschema
import pytest

SPECS = ["examples/sqlite", "tests/specs/uart.tspec", "tests/external/languages/till.tspec"]
SPECS += ["examples/cache", "examples/shop"]


@pytest.fixture
def validate(root):
    def check(text, name):
        schema = json.loads((root / f"docs/schemas/{name}.json").read_text())
        jsonschema.validate(json.loads(text), schema)

    return check


def test_every_schema_is_one(root):
    schemas = [json.loads(path.read_text()) for path in (root / "docs/schemas").glob("*.json")]
    assert len(schemas) >= 4
    for schema in schemas:
        jsonschema.validators.validator_for(schema).check_schema(schema)


@pytest.mark.parametrize("spec", SPECS)
def test_suites_and_locks(spec, tspec, validate, tmp_path):
    validate(tspec("gen", spec, "--emit", "json").stdout, "suites")
    validate(tspec("check", spec, "--emit", "json").stdout, "diagnostics")
    tspec("gen", spec, "-o", tmp_path)
    validate((tmp_path / "tspec.lock").read_text(), "lock")


def test_diagnostics(tspec, validate):
    broken = "tests/diagnostics/language/E0201_did_you_mean.tspec"
    validate(tspec("check", broken, "--emit", "json", status=1).stdout, "diagnostics")
    validate(tspec("gen", "missing", "--diagnostics", "json", status=2).stderr, "diagnostics")


def test_strength(tspec, root):
    run = tspec("strength", "examples/uart", "--cover", "mcdc", "--emit", "json", status=1)
    definitions = json.loads((root / "docs/schemas/suites.json").read_text())["$defs"]
    scores = [suite["strength"] for suite in json.loads(run.stdout)["suites"]]
    assert any(score["missed"] for score in scores)
    for score in scores:
        jsonschema.validate(score, {"$defs": definitions, "$ref": "#/$defs/strength"})
