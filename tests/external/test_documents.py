"""Documents and analyses, read and recomputed by other people's libraries."""

import io
import itertools
import json
import random
import re
import sys

import jsonschema
import openpyxl
import pandas as pd
import pyhornedowl
import pytest
import statsmodels.formula.api as smf
from markdown_it import MarkdownIt
from pyhornedowl.model import DataPropertyAssertion, ObjectPropertyAssertion
from statsmodels.stats.anova import anova_lm

MIXED = """factors F {
    factor a: ["p", "q", "r"]
    factor b: ["s", "t"]
    factor c: [10, 20, 50, 100]
    factor d: ["u", "v", "w"]
    %s
}"""

AWKWARD = [
    "=1+1",
    "a | b",
    "*x* _y_ `z` ~~w~~ $v$",
    "<script>&amp;",
    "[l](m) ![n](o)",
    "1. x",
    "# h #",
    '\\ "q"',
    "입력",
]


@pytest.fixture
def analyze(tspec, root, tmp_path):
    schema = json.loads((root / "docs/schemas/analysis.json").read_text())

    def run(results, *flags, status=0):
        arguments = ["analyze", "spec.tspec", results, "--emit", "json", *flags]
        document = json.loads(tspec(*arguments, cwd=tmp_path, status=status).stdout)
        jsonschema.validate(document, schema)
        return document["analyses"][0]["results"][0]

    return run


def generated_rows(tspec, folder, spec):
    (folder / "spec.tspec").write_text(spec)
    table = tspec("gen", "spec.tspec", "--emit", "csv", cwd=folder).stdout
    return pd.read_csv(io.StringIO(table)).rename(columns={"class": "kind"})


def measure(rows, factors, seed):
    generator = random.Random(seed)
    rows["result"] = [generator.gauss(1000, 1) for _ in range(len(rows))]
    for factor in factors:
        effects = {level: generator.gauss(0, 2) for level in rows[factor].unique()}
        rows["result"] += rows[factor].map(effects)


def assert_same_anova(found, rows, factors):
    model = smf.ols("result ~ " + " + ".join(f"C({name})" for name in factors), rows).fit()
    table = anova_lm(model, typ=2)
    for name, ours in zip(factors, found["anova"]["factors"], strict=True):
        theirs = table.loc[f"C({name})", ["df", "sum_sq", "F", "PR(>F)"]]
        cells = [ours[key] for key in ["df", "sum_of_squares", "f", "p"]]
        assert cells == pytest.approx(list(theirs), rel=1e-8, abs=0)
    residual = found["anova"]["residual"]
    assert residual["df"] == model.df_resid
    assert residual["sum_of_squares"] == pytest.approx(model.ssr, rel=1e-8)
    return model


@pytest.mark.parametrize("repeats", [1, 3])
def test_anova_of_the_budget_array(tspec, analyze, root, tmp_path, repeats):
    spec = (root / "tests/specs/budget.tspec").read_text()
    rows = pd.concat([generated_rows(tspec, tmp_path, spec)] * repeats, ignore_index=True)
    factors = ["cycle", "kind", "unit", "number"]
    measure(rows, factors, repeats)
    rows.rename(columns={"kind": "class"}).to_csv(tmp_path / "runs.csv", index=False)
    assert_same_anova(analyze("runs.csv"), rows, factors)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "design", ["design orthogonal", "strength 3", 'strength all require a != "p" or c < 50']
)
def test_anova_regression_and_best_row(tspec, analyze, tmp_path, design, seed):
    every = generated_rows(tspec, tmp_path, MIXED % design)
    rows = pd.concat([every, every.sample(3 * seed, random_state=seed)], ignore_index=True)
    measure(rows, "abcd", seed)
    rows.to_excel(tmp_path / "runs.xlsx", index=False)
    found = analyze("runs.xlsx")
    additive = assert_same_anova(found, rows, "abcd")

    for factor in found["ranges"]:
        means = {level["level"]: level["mean"] for level in factor["levels"]}
        assert means == pytest.approx(rows.groupby(factor["factor"]).result.mean().to_dict())

    model = smf.ols("result ~ a + b + c + d", rows).fit()
    regression = found["regression"]
    assert len(regression["terms"]) == len(model.params)
    for term in regression["terms"]:
        name = term["factor"] or "Intercept"
        name += f"[T.{term['level']}]" if term["level"] else ""
        theirs = [model.params[name], model.bse[name], model.tvalues[name], model.pvalues[name]]
        ours = [term[key] for key in ["estimate", "standard_error", "t", "p"]]
        assert ours == pytest.approx(theirs, rel=1e-7, abs=1e-200)
    assert regression["r_squared"] == pytest.approx(model.rsquared)
    assert regression["adjusted_r_squared"] == pytest.approx(model.rsquared_adj)

    if "all" in design:
        predicted = additive.predict(every)
        for key, best in [("highest", predicted.idxmax()), ("lowest", predicted.idxmin())]:
            assert found[key]["row"] == every.loc[best, list("abcd")].to_dict()
            assert found[key]["predicted"] == pytest.approx(predicted[best])


@pytest.mark.filterwarnings("ignore:.*(rank|singular)")
def test_a_nested_factor_is_credited_as_a_second_fit_would(tspec, analyze, tmp_path):
    rows = generated_rows(tspec, tmp_path, MIXED % 'strength all require (b == "s") == (c < 50)')
    measure(rows, "abcd", 0)
    rows.to_csv(tmp_path / "runs.csv", index=False)

    def fit(factors):
        return smf.ols("result ~ " + " + ".join(f"C({name})" for name in factors), rows).fit()

    for ours in analyze("runs.csv")["anova"]["factors"]:
        full, reduced = fit("abcd"), fit("abcd".replace(ours["factor"], ""))
        assert ours["df"] == reduced.df_resid - full.df_resid
        assert ours["sum_of_squares"] == pytest.approx(reduced.ssr - full.ssr, abs=1e-6)


def test_a_failing_combination_is_found_in_pytest_s_junit_xml(tspec, run, analyze, tmp_path):
    (tmp_path / "spec.tspec").write_text(
        "action add(a: 0..=2, b: 0..=2, c: 0..=2, d: Bool) -> (sum: Int)\n"
        "requirement #R for add { then sum == a + b + c }\n"
        "factors F for add { strength 3 }\n"
    )
    tspec("gen", "spec.tspec", "--only", "F", "--emit", "pytest", "-o", "suite/", cwd=tmp_path)
    (tmp_path / "suite/driver.py").write_text(
        "from interface import AddOutputs\n"
        "class Driver:\n"
        "    def add(self, a, b, c, d): return AddOutputs(sum=a + b + c + (b == 2 and d))\n"
        "    def tear_down(self): pass\n"
    )
    run(sys.executable, "-m", "pytest", "--junitxml", "../r.xml", cwd=tmp_path / "suite", status=1)
    found = analyze("r.xml", status=1)
    assert found["explanation"] == [0]
    assert found["suspects"][0]["combination"] == {"b": 2, "d": True}


@pytest.fixture
def awkward(tmp_path):
    texts = [json.dumps(text, ensure_ascii=False) for text in AWKWARD]
    lines = [f"requirement #R{index} {{ {text} }}" for index, text in enumerate(texts)]
    lines += [
        f"/// {text}\nsuite {quoted} {{ test {quoted} {{ wait 1s }} }}"
        for text, quoted in zip(AWKWARD, texts, strict=True)
    ]
    lines.append(f"factors F {{ factor x: [{', '.join(texts)}] factor y: Bool }}")
    (tmp_path / "spec.tspec").write_text("\n".join(lines), encoding="utf-8")
    return tmp_path / "spec.tspec"


def test_markdown_shows_text_as_text(tspec, awkward):
    page = tspec("gen", awkward, "--emit", "markdown").stdout
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(page)
    shown = set()
    for before, token in itertools.pairwise(tokens):
        if token.type == "inline":
            assert {child.type for child in token.children} <= {
                "text",
                "strong_open",
                "strong_close",
            }
            shown.add((before.tag, "".join(child.content for child in token.children)))
    for index, text in enumerate(AWKWARD):
        assert {("h1", text), ("p", text), ("td", text), ("p", f"#R{index}: {text}")} <= shown


def test_a_workbook_has_no_formula_and_reads_back_once_filled_in(tspec, analyze, awkward):
    path = awkward.with_name("tests.xlsx")
    tspec("gen", awkward, "--emit", "xlsx", "-o", path)
    workbook = openpyxl.load_workbook(path)
    cells = [cell for sheet in workbook for row in sheet for cell in row]
    assert {cell.data_type for cell in cells} <= {"s", "n"}
    assert [row[1].value for row in workbook["Requirements"]][1:] == AWKWARD
    for _, x, _, result in workbook["F"].iter_rows(min_row=2):
        result.value = "FAIL" if x.value == "=1+1" else "Pass"
    workbook.save(path)
    found = analyze(path, status=1)
    assert [suspect["combination"] for suspect in found["suspects"]] == [{"x": "=1+1"}]


def assertions(ontology):
    """The values of each subject's properties, by the property's local name."""
    facts = {}
    for axiom in pyhornedowl.open_ontology_from_string(ontology, "ofn").get_axioms():
        match component := axiom.component:
            case ObjectPropertyAssertion():
                name, value = component.ope.first, str(component.target.first)
            case DataPropertyAssertion():
                name, value = component.dp.first, component.target.literal
            case _:
                continue
        subject = facts.setdefault(str(component.source.first), {})
        subject.setdefault(str(name).split("#")[1], []).append(value)
    return facts


@pytest.mark.parametrize("name", ["uart", "sqlite", "launcher", "budget"])
def test_the_ontology_loads_and_its_lists_are_in_order(tspec, root, name):
    spec = root / f"tests/specs/{name}.tspec"
    facts = assertions(tspec("gen", spec, "--emit", "owl").stdout)
    cases = {own["hasTestCaseID"][0]: own for own in facts.values() if "hasTestCaseID" in own}
    suites = json.loads(tspec("gen", spec, "--emit", "json").stdout)["suites"]
    tests = [test for suite in suites for test in suite["tests"]]
    assert sorted(cases) == sorted(test["id"] for test in tests)

    def items(case, part):
        (node,) = case[part]
        while node != "urn:tspec:list:empty":
            yield " ".join(facts[facts[node]["hasContents"][0]].get("hasText", []))
            (node,) = facts[node]["hasNext"]

    for test in tests:
        case = cases[test["id"]]
        addressed = [facts[iri]["hasID"][0] for iri in case.get("hasAddressedRequirement", [])]
        assert sorted(addressed) == sorted(test["covers"])
        said = " ".join([*items(case, "hasPrerequisites"), *items(case, "hasTestProcedure")])
        calls = [step["action"] for step in test["steps"] if step["kind"] == "call"]
        assert re.findall(r"Call (\w+)", said) == calls
        assert len(list(items(case, "hasTestResults"))) == len(
            list(items(case, "hasTestProcedure"))
        )


def test_the_ontology_keeps_awkward_text(tspec, awkward):
    facts = assertions(tspec("gen", awkward, "--emit", "owl").stdout)
    assert [
        facts[f"urn:tspec:requirement:R{n}"]["hasText"][0] for n in range(len(AWKWARD))
    ] == AWKWARD
