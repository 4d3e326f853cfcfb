"""The examples with structured data pass on their real systems, and catch a fault in them."""

import shutil
import sys
from pathlib import Path

import cachetools
import pytest

CACHE = "cachetools/__init__.py"
FAULTS = [
    ("cache", "driver.py", "ttl=2", "ttl=3", "which is not expected"),
    ("cache", CACHE, "next(iter(self.__links))", "next(reversed(self.__links))", "on p"),
    ("cache", CACHE, "KeyError(key)", "LookupError(key)", "LookupError"),
    ("shop", "server.py", "> 10", ">= 10", "#QUOTE-5"),
    ("shop", "server.py", "any(item", "all(item", "#QUOTE-4"),
    ("shop", "server.py", ' * it["quantity"]', "", "].cents"),
    ("shop", "server.py", '"postcode_needed"', '"empty_order"', "#QUOTE-2"),
    ("shop", "server.py", "count >= STOCK", "count > STOCK", "#CART-1"),
]


@pytest.fixture
def runs(run, tspec):
    """What pytest and `tspec run` say of an example."""

    def both(folder, status):
        options = {"cwd": folder, "status": status}
        yield run(sys.executable, "-m", "pytest", "--tb=short", **options).stdout
        driver = f"{sys.executable} serve.py"
        yield tspec("run", f"{folder.name}.tspec", "--driver", driver, **options).stdout

    return both


@pytest.mark.parametrize("name", ["cache", "shop"])
def test_example_passes(generated, runs, name):
    assert all("passed" in said for said in runs(generated(name), 0))


@pytest.mark.parametrize(("name", "file", "right", "wrong", "sign"), FAULTS)
def test_fault_is_caught(generated, runs, name, file, right, wrong, sign):
    folder = generated(name)
    if file == CACHE:
        # A copy beside the driver is found before the installed package.
        shutil.copytree(Path(cachetools.__file__).parent, folder / "cachetools")
    system = folder / file
    assert right in system.read_text()
    system.write_text(system.read_text().replace(right, wrong))
    for said in runs(folder, 1):
        assert sign in said
