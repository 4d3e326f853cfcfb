#!/bin/sh
# Answers `initialize` and `configurations`.
read -r _ && echo '{"jsonrpc": "2.0", "id": 1, "result": null}'
read -r _ && echo '{"jsonrpc": "2.0", "id": 2, "result": ["nominal"]}'
