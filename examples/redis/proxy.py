"""Stands before the Redis server at `REDIS_PORT`, and plants one fault: `proxy.py FAULT PORT`."""

import os
import socket
import sys
from io import BufferedIOBase
from socketserver import StreamRequestHandler, ThreadingTCPServer


def read_message(stream: BufferedIOBase) -> bytes:
    """One whole message of Redis's protocol, RESP2."""
    line = stream.readline()
    size = int(line[1:]) if line.startswith((b"$", b"*")) else -1
    if line.startswith(b"*"):
        return line + b"".join(read_message(stream) for _ in range(size))
    return line + stream.read(size + 2) if size >= 0 else line


class Relay(StreamRequestHandler):
    """One client's connection. The example's keys and members have no line breaks."""

    def handle(self) -> None:
        answer = FAULTS[sys.argv[1]]
        self._reads: dict[tuple[bytes, ...], bytes] = {}
        with socket.create_connection(("127.0.0.1", int(os.environ["REDIS_PORT"]))) as server:
            self._server, self._replies = server, server.makefile("rb")
            while request := read_message(self.rfile):
                self.wfile.write(answer(self, *request.split(b"\r\n")[2::2]))

    def ask(self, *words: bytes) -> bytes:
        parts = b"".join(b"$%d\r\n%s\r\n" % (len(word), word) for word in words)
        self._server.sendall(b"*%d\r\n%s" % (len(words), parts))
        return read_message(self._replies)

    def lose_a_write(self, *words: bytes) -> bytes:
        """The third item of a list is acknowledged, and is not stored."""
        reply = self.ask(*words)
        if words[0] == b"RPUSH" and reply == b":3\r\n":
            self.ask(b"RPOP", words[1])
        return reply

    def read_stale(self, *words: bytes) -> bytes:
        """A set's members come from a cache, which only SADD empties."""
        if words[0] == b"SADD":
            self._reads.pop((b"SMEMBERS", words[1]), None)
        reply = self.ask(*words)
        is_cached = words[0] == b"SMEMBERS" and reply.startswith(b"*")
        return self._reads.setdefault(words, reply) if is_cached else reply

    def return_twice(self, *words: bytes) -> bytes:
        """SPOP puts its member back, if it has left two others."""
        reply = self.ask(*words)
        if words[0] == b"SPOP" and self.ask(b"SCARD", words[1]) == b":2\r\n":
            self.ask(b"SADD", words[1], reply.split(b"\r\n")[1])
        return reply


FAULTS = {
    "lost-write": Relay.lose_a_write,
    "stale-read": Relay.read_stale,
    "member-twice": Relay.return_twice,
}

if __name__ == "__main__":
    with ThreadingTCPServer(("127.0.0.1", int(sys.argv[2])), Relay) as proxy:
        print(f"listening on port {proxy.server_address[1]}", flush=True)
        proxy.serve_forever()
