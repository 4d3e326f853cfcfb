"""The time from an edit to its diagnostics in the language server, as a spec grows."""

import json
import resource
import statistics
import subprocess
import sys
import time
from typing import IO, Any

from measure import TSPEC, table

EDITS = 21
URI = "untitled:bench"
#: Twenty lines.
PART = """\
enum Mode@ { Slow@, Fast@ }
action start@(mode: Mode@, load: 0..=100) -> (accepted: Bool)
action stop@()

/// The motor takes what it can carry.
requirement #M-@ for start@ {
    "A fast start shall be accepted below 80 percent."
    when mode == Fast@ and load < 80
    then accepted
}

machine Motor@ {
    var starts: 0..=3 = 0
    initial state Idle
    state Running

    Idle -> Running on start@(mode: Fast@, load: 1) when starts < 3 do starts += 1
    Running -> Idle on stop@ covers #M-@
}

"""


def send(pipe: IO[bytes], method: str, parameters: object, **more: int) -> None:
    body = json.dumps({"jsonrpc": "2.0", "method": method, "params": parameters, **more}).encode()
    pipe.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    pipe.flush()


def receive(pipe: IO[bytes]) -> Any:
    length = int(pipe.readline().split(b":")[1])
    pipe.readline()
    return json.loads(pipe.read(length))


def edit_times(lines: int) -> tuple[float, float]:
    """Milliseconds for one edit: the median on the clock, and the server's mean CPU time."""
    spec = "".join(PART.replace("@", str(part)) for part in range(lines // PART.count("\n")))
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    waits = []
    with subprocess.Popen([TSPEC, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        assert server.stdin and server.stdout
        send(server.stdin, "initialize", {"capabilities": {}}, id=0)
        receive(server.stdout)
        send(server.stdin, "initialized", {})
        document = {"uri": URI, "languageId": "tspec", "version": 0, "text": ""}
        send(server.stdin, "textDocument/didOpen", {"textDocument": document})
        for version in range(1, EDITS + 1):
            change = {
                "textDocument": {"uri": URI, "version": version},
                "contentChanges": [{"text": f"{spec}const LAST = unknown{version}\n"}],
            }
            start = time.perf_counter()
            send(server.stdin, "textDocument/didChange", change)
            while (news := receive(server.stdout)["params"])["version"] != version:
                pass
            waits.append(time.perf_counter() - start)
            if [found["range"]["start"]["line"] for found in news["diagnostics"]] != [lines]:
                sys.exit(f"expected one mistake, on the last line: {news['diagnostics'][:3]}")
        send(server.stdin, "shutdown", None, id=1)
        send(server.stdin, "exit", None)
        server.stdout.read()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    used = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return 1000 * statistics.median(waits), 1000 * used / EDITS


if __name__ == "__main__":
    rows = []
    for size in [1_000, 10_000, 100_000]:
        wait, used = edit_times(size)
        rows.append([f"{size:,}", f"{wait:.1f}", f"{used:.1f}", f"{1000 * used / size:.1f}"])
    table(["Lines", "Wait (ms)", "CPU (ms)", "CPU a line (µs)"], rows)
