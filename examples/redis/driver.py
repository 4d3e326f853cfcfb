"""Connects the tests to a real Redis server, with a fresh key for each."""

import tempfile
from pathlib import Path

from client import Client
from interface import (
    ExpireOutputs,
    LpopOutputs,
    LrangeOutputs,
    PersistOutputs,
    RpushOutputs,
    SaddOutputs,
    SmembersOutputs,
    SpopOutputs,
)

KEY = "key"


class Driver:
    """Implements `interface.System`. The client's `WrongType` is simply let through."""

    def __init__(self) -> None:
        self._client = Client()
        self._folder = tempfile.TemporaryDirectory()

    def sadd(self, member: int) -> SaddOutputs:
        return SaddOutputs(self._client.send("SADD", KEY, member) == 1)

    def spop(self) -> SpopOutputs:
        return SpopOutputs(self._client.send("SPOP", KEY))

    def smembers(self) -> SmembersOutputs:
        return SmembersOutputs(set(self._client.send("SMEMBERS", KEY)))

    def rpush(self, member: int) -> RpushOutputs:
        return RpushOutputs(self._client.send("RPUSH", KEY, member))

    def lpop(self) -> LpopOutputs:
        return LpopOutputs(self._client.send("LPOP", KEY))

    def lrange(self) -> LrangeOutputs:
        return LrangeOutputs(self._client.send("LRANGE", KEY))

    def expire(self) -> ExpireOutputs:
        return ExpireOutputs(self._client.send("EXPIRE", KEY) == 1)

    def persist(self) -> PersistOutputs:
        return PersistOutputs(self._client.send("PERSIST", KEY) == 1)

    def size(self) -> int:
        return self._client.size(KEY)

    def wait(self, seconds: float) -> None:
        self._client.skip(seconds)

    def logs(self) -> list[Path]:
        trace = Path(self._folder.name) / "trace.jsonl"
        trace.write_text("".join(f"{line}\n" for line in self._client.trace))
        return [trace]

    def tear_down(self) -> None:
        self._client.close()
        self._folder.cleanup()
