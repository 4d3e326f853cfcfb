"""Starts the server in `server.py` for each test, and talks to it over HTTP."""

import json
import threading
from contextlib import closing
from http.client import HTTPConnection
from typing import Any

from server import NoteServer

from interface import CreateOutputs, DeleteOutputs, ReadOutputs, ReplaceOutputs


class Driver:
    """Implements `interface.System`."""

    def __init__(self) -> None:
        self._server = NoteServer()
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def _request(self, method: str, path: str, text: str | None = None) -> tuple[int, Any]:
        with closing(HTTPConnection("127.0.0.1", self._server.server_port, timeout=10)) as http:
            http.request(method, path, None if text is None else json.dumps({"text": text}))
            response = http.getresponse()
            return response.status, json.loads(response.read() or "{}")

    def create(self, text: str) -> CreateOutputs:
        status, body = self._request("POST", "/notes", text)
        return CreateOutputs(status, body.get("id", ""))

    def read(self, id: str) -> ReadOutputs:
        status, body = self._request("GET", f"/notes/{id}")
        return ReadOutputs(status, body.get("text", ""))

    def replace(self, id: str, text: str) -> ReplaceOutputs:
        return ReplaceOutputs(self._request("PUT", f"/notes/{id}", text)[0])

    def delete(self, id: str) -> DeleteOutputs:
        return DeleteOutputs(self._request("DELETE", f"/notes/{id}")[0])

    def note_count(self) -> int:
        return len(self._request("GET", "/notes")[1]["ids"])

    def tear_down(self) -> None:
        self._server.shutdown()
        self._server.server_close()
