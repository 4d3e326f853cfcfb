"""Sends commands to the Redis server at `REDIS_PORT` on this machine, and keeps a trace of them."""

import json
import os
import time
import uuid
from collections.abc import Callable
from typing import Any

import redis

#: What `expire` gives a key, in seconds.
LIFE = 600


class WrongType(Exception):
    """The key holds a value of another type."""


class Client:
    """It touches only keys under a prefix of its own, and deletes them when it is closed."""

    def __init__(self) -> None:
        self._server = redis.Redis("127.0.0.1", int(os.environ["REDIS_PORT"]), protocol=2)
        self._execute: Callable[..., Any] = self._server.execute_command
        self._prefix = f"tspec-example:{uuid.uuid4()}:"
        self._keys: set[str] = set()
        self._began = time.monotonic()
        self.trace: list[str] = []

    def send(self, command: str, key: str, argument: int | None = None) -> Any:
        """The reply, with each member as a number."""
        self._keys.add(self._prefix + key)
        given = {"EXPIRE": [LIFE], "LRANGE": [0, -1]}.get(command, [argument] if argument else [])
        now = round((time.monotonic() - self._began) * 1000)
        record = {"ts": now, "key": key, "command": command, "argument": argument}
        try:
            reply = _numbers(self._execute(command, self._prefix + key, *given))
        except redis.ResponseError as error:
            if not str(error).startswith("WRONGTYPE"):
                raise
            self.trace.append(json.dumps({**record, "error": "WrongType"}))
            raise WrongType from error
        self.trace.append(json.dumps({**record, "reply": reply}))
        return reply

    def size(self, key: str) -> int:
        """It stays out of the trace."""
        command = "LLEN" if self._execute("TYPE", self._prefix + key) == b"list" else "SCARD"
        return int(self._execute(command, self._prefix + key))

    def skip(self, seconds: float) -> None:
        """Takes this time off each key's life, so that nobody waits for it. Redis does the rest."""
        self._began -= seconds
        for key in self._keys:
            if (left := self._execute("PTTL", key)) >= 0:
                self._execute("PEXPIRE", key, max(1, left - round(seconds * 1000)))
                time.sleep(0.003)

    def close(self) -> None:
        for key in self._keys:
            self._execute("DEL", key)
        self._server.close()


def _numbers(reply: Any) -> Any:
    if isinstance(reply, set | list):
        return [int(member) for member in reply]
    return None if reply is None else int(reply)
