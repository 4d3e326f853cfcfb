"""The system under test: a collection of notes, served over HTTP on loopback."""

import json
import uuid
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, HTTPServer


class NoteServer(HTTPServer):
    """Listens on a free port."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.notes: dict[str, str] = {}


class Handler(BaseHTTPRequestHandler):
    server: NoteServer

    def do_GET(self) -> None:
        if self.path == "/notes":
            self._reply(HTTPStatus.OK, {"ids": list(self.server.notes)})
        elif note := self._existing():
            self._reply(HTTPStatus.OK, {"text": self.server.notes[note]})

    def do_POST(self) -> None:
        self._store(uuid.uuid4().hex, self._text(), HTTPStatus.CREATED)

    def do_PUT(self) -> None:
        text = self._text()
        if note := self._existing():
            self._store(note, text, HTTPStatus.NO_CONTENT)

    def do_DELETE(self) -> None:
        if note := self._existing():
            del self.server.notes[note]
            self._reply(HTTPStatus.NO_CONTENT, {})

    def _text(self) -> str:
        return str(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["text"])

    def _existing(self) -> str | None:
        """The id in the path, or None after answering 404."""
        note = self.path.removeprefix("/notes/")
        if note in self.server.notes:
            return note
        self._reply(HTTPStatus.NOT_FOUND, {})
        return None

    def _store(self, note: str, text: str, status: HTTPStatus) -> None:
        if text:
            self.server.notes[note] = text
        self._reply(status if text else HTTPStatus.UNPROCESSABLE_ENTITY, {"id": note})

    def _reply(self, status: HTTPStatus, body: dict[str, object]) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        if status != HTTPStatus.NO_CONTENT:
            self.wfile.write(json.dumps(body).encode())
