"""Records, optionals, collections and exceptions mean the same to `tspec run` and each runner."""

import html
import json
import re
import shutil
import sys
from pathlib import Path

import pytest
from runners import QUIET, RUNNERS

HERE = Path(__file__).parent / "structures"
#: What the failures of a correct system say, in any language's spelling of strings and numbers.
DIFFERENCES = [
    r"`s\.numbers\[0\]` is 1, not 2",
    r"`s\.numbers` has length 1, not 2",
    r"`s\.marks` lacks 2",
    r"`s\.marks` has 7, which is not expected",
    r"`s\.counts\[\\?.a\\?.\]` is 4, not 5",
]


def generate(language, path, tspec, spec="depot.tspec"):
    folder = path / RUNNERS[language].folder
    shutil.copy(HERE / "depot.tspec", path)
    tspec("gen", spec, "--emit", language, "-o", f"{folder}/", cwd=path)
    return folder


def judge(path, tspec, results):
    """The tests whose names do not foretell their results, and the text of the results."""
    arguments = ["report", "depot.tspec", "--results", results, "--emit=json"]
    tests = json.loads(tspec(*arguments, cwd=path, status=1).stdout)["tests"]
    assert len(tests) > 35
    words = {"passed": False, "failed": True, "error": True}
    surprises = [
        test
        for test in tests
        if test["suite"] != "Shop" and words.get(test["status"]) != test["name"].startswith("fails")
    ]
    return surprises, html.unescape((path / results).read_text())


def check(path, tspec, start):
    """`start` runs the tests with the environment that it is given, and names their results."""
    surprises, said = judge(path, tspec, start({}))
    assert surprises == []
    for difference in DIFFERENCES:
        assert re.search(difference, said), difference

    surprises, said = judge(path, tspec, start({"DEPOT_FAULT": "quantity"}))
    assert "`copy.items[1].quantity` is 3, not 2" in said
    blamed = [test["blames"] for test in surprises if test["suite"] == "Quotes"]
    assert blamed and all(ids == ["COPY"] for ids in blamed)


@pytest.mark.parametrize("language", RUNNERS)
def test_each_runner_gives_the_promised_results(language, tmp_path, tspec, run, request):
    runner = RUNNERS[language]
    folder = generate(language, tmp_path, tspec)

    def start(environment):
        done = run(*command, cwd=tmp_path, status=None, env={**QUIET, **environment})
        (tmp_path / "printed").write_text(done.stdout)
        return runner.results

    command = [*runner.build(tmp_path, run, request), *runner.flags]
    surprises, _ = judge(tmp_path, tspec, start({}))
    assert not any(test["status"] == "passed" for test in surprises), "the skeleton passes none"

    shutil.copy(HERE / runner.driver, folder)
    runner.build(tmp_path, run, request)
    check(tmp_path, tspec, start)


def serve(tspec, path, spec, **options):
    driver = f"--driver={sys.executable} tests/till/serve.py"
    return tspec("run", spec, driver, "--emit=json", cwd=path, **options)


def test_tspec_run_gives_them_too(tmp_path, tspec):
    shutil.copy(HERE / "driver.py", generate("pytest", tmp_path, tspec))

    def start(environment):
        done = serve(tspec, tmp_path, "depot.tspec", status=1, env=environment)
        (tmp_path / "results.json").write_text(done.stdout)
        return "results.json"

    check(tmp_path, tspec, start)


def test_the_c_suite_allocates_nothing_and_stays_within_its_arrays(
    tmp_path, tspec, run, system_program
):
    gcc, nm = system_program("gcc", "gcc", "libc6-dev"), system_program("nm", "binutils")
    folder = generate("c", tmp_path, tspec)
    shutil.copy(HERE / "driver.c", folder)

    def results(*flags):
        run(gcc, "-std=c99", *flags, *folder.glob("*.c"), "-lm", "-o", "t", cwd=tmp_path)
        done = run("./t", cwd=tmp_path, status=1)
        done.stdout = re.sub("# started .*\n", "", done.stdout)
        return done

    plain = results().stdout
    imported = run(nm, "--undefined-only", "t", cwd=tmp_path).stdout
    assert "memcpy" in imported or "memmove" in imported
    assert not re.search("alloc|free|dup|qsort|asprintf|memalign|mmap|brk", imported), imported
    watched = results("-fsanitize=address,undefined")
    assert (watched.stdout, watched.stderr) == (plain, "")
    assert results("-O2").stdout == plain

    for limit, said in [
        ("CAPACITY=2", "count above TSPEC_CAPACITY"),
        ("ROOM_SIZE=64", "ROOM_SIZE"),
    ]:
        cramped = results(f"-DTSPEC_{limit}").stdout
        assert re.search(f"not ok \\d+ - every type.*\n.*{said}", cramped), cramped


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("def read(self): return {**SOUND, 'items': {1}}", "not a list"),
        ("def read(self): return {**SOUND, 'items': b'a'}", "not a list"),
        ("def read(self): return {**SOUND, 'items': [True]}", "items[0] is True"),
        ("def read(self): return {**SOUND, 'marks': [1]}", "not a set"),
        ("def read(self): return {**SOUND, 'marks': {1: 1}}", "not a set"),
        ("def read(self): return {**SOUND, 'counts': [(1, 1)]}", "not a dict"),
        ("def read(self): return {**SOUND, 'blob': 1}", "not bytes"),
        ("def read(self): return {**SOUND, 'note': 5}", "not a record"),
        ("def refuse(self, n): raise NotImplementedError", "NotImplementedError"),
        ("def refuse(self): pass", "unexpected keyword"),
        ("def refuse(self, n): return None", "not a record"),
    ],
)
def test_a_python_driver_cannot_pass_by_accident(body, said, tmp_path, tspec, run):
    (tmp_path / "shapes.tspec").write_text("""
        record Note { text: String? }
        action read() -> (items: List<Int>, marks: Set<Int>, counts: Map<Int, Int>, blob: Bytes,
            note: Note)
        action refuse(n: Int) -> (why: String?) raises RuntimeError, TypeError
        suite "Shapes" { test "all" {
            call read expect len(items) + len(marks) + len(counts) + len(blob) == 4
            call refuse(n: 1) expect raised()
        } }
    """)
    folder = generate("pytest", tmp_path, tspec, "shapes.tspec")
    sound = (
        "SOUND = {'items': [1], 'marks': {1}, 'counts': {1: 1}, 'blob': b'a', 'note': {}}\n"
        "class Driver:\n"
        "    def read(self): return SOUND\n"
        "    def refuse(self, n): raise RecursionError\n"
        "    def tear_down(self): pass\n"
    )
    for text, status in [(sound, 0), (f"{sound}    {body}\n", 1)]:
        (folder / "driver.py").write_text(text)
        tested = run(sys.executable, "-m", "pytest", "--tb=short", cwd=folder, status=status)
        served = serve(tspec, tmp_path, "shapes.tspec", status=status)
    assert said in tested.stdout and said in served.stdout + served.stderr
