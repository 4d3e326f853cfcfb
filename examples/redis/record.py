"""Stands in for an application: it uses twenty keys at random, and prints the trace."""

import random
from contextlib import closing, suppress

from client import LIFE, Client, WrongType

COMMANDS = ["SADD", "SADD", "SPOP", "SMEMBERS", "RPUSH", "LPOP", "LRANGE", "EXPIRE", "PERSIST"]


def main() -> None:
    chance = random.Random(1)
    with closing(Client()) as client:
        for _ in range(10):
            for _ in range(300):
                command, key = chance.choice(COMMANDS), f"key{chance.randrange(20)}"
                member = chance.randint(1, 3) if command in ("SADD", "RPUSH") else None
                with suppress(WrongType):
                    # The spec says nothing of a fourth item.
                    if client.send(command, key, member) == 3 and command == "RPUSH":
                        client.send("LPOP", key)
            client.skip(LIFE)
        print(*client.trace, sep="\n")


if __name__ == "__main__":
    main()
