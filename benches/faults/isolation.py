"""Keeps a faulty library from harming the benchmark, or the verdict on the next fault."""

import gc
import os
import pickle
import resource
import signal
import sys
import traceback
import warnings
from collections.abc import Callable
from typing import NoReturn, TypeVar

Result = TypeVar("Result")
MEMORY = 2 * 2**30


class Hang(BaseException):
    """Code has used up its CPU time."""


def forked(work: Callable[..., Result], *arguments: object) -> Result:
    """Work in a copy of this process. If the copy dies, so does the benchmark."""
    reader, writer = os.pipe()
    sys.stdout.flush()
    # A collection in the child would copy every page.
    gc.freeze()
    if (child := os.fork()) == 0:
        status = 1
        try:
            resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
            signal.signal(signal.SIGVTALRM, _hang)
            # A fault may lead a library into its deprecated parts.
            warnings.simplefilter("ignore", DeprecationWarning)
            result = work(*arguments)
            allow(0)
            with open(writer, "wb") as pipe:
                pickle.dump(result, pipe)
            status = 0
        except SystemExit as stop:
            print(stop, file=sys.stderr)
        except BaseException:
            traceback.print_exc()
        finally:
            sys.stdout.flush()
            os._exit(status)
    os.close(writer)
    with open(reader, "rb") as answer:
        pickled = answer.read()
    if os.waitpid(child, 0)[1] != 0:
        sys.exit(f"stopped in {work.__name__}")
    result = pickle.loads(pickled)
    return result


def allow(seconds: float) -> None:
    """Raise `Hang` after so much CPU time from now, or with 0, never."""
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds, seconds)


def _hang(number: int, frame: object) -> NoReturn:
    raise Hang
