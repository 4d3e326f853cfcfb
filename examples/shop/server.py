"""The system under test: quotes and a cart, served as JSON over HTTP on loopback."""

import json
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

PRICES = {"pen": 150, "book": 1200}
STOCK = 2
SHIPPING = 490


class ShopServer(HTTPServer):
    """Listens on a free port."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.cart: dict[str, int] = {}


def price(order: dict[str, Any]) -> dict[str, Any]:
    items = order["items"]
    lines = [{"sku": it["sku"], "cents": PRICES[it["sku"]] * it["quantity"]} for it in items]
    is_bulky = any(item["quantity"] > 10 for item in items)
    shipping = SHIPPING if order["gift"] or is_bulky else 0
    total = sum(line["cents"] for line in lines) + shipping
    return {"lines": lines, "charges": {"shipping": shipping, "total": total}}


class Handler(BaseHTTPRequestHandler):
    server: ShopServer

    def do_GET(self) -> None:
        self._reply(HTTPStatus.OK, {"items": self.server.cart})

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/quotes":
            self._quote(body)
        else:
            self._add(body["sku"])

    def do_DELETE(self) -> None:
        if self.server.cart.pop(self.path.removeprefix("/cart/items/"), None) is None:
            self._refuse(HTTPStatus.NOT_FOUND, "not_in_cart")
        else:
            self._reply(HTTPStatus.OK, {})

    def _quote(self, order: dict[str, Any]) -> None:
        address = order["address"]
        if not order["items"]:
            self._refuse(HTTPStatus.UNPROCESSABLE_ENTITY, "empty_order")
        elif address["country"] == "US" and address["postcode"] is None:
            self._refuse(HTTPStatus.UNPROCESSABLE_ENTITY, "postcode_needed")
        else:
            self._reply(HTTPStatus.OK, price(order))

    def _add(self, sku: str) -> None:
        count = self.server.cart.get(sku, 0)
        if count >= STOCK:
            self._refuse(HTTPStatus.CONFLICT, "out_of_stock")
        else:
            self.server.cart[sku] = count + 1
            self._reply(HTTPStatus.OK, {})

    def _refuse(self, status: HTTPStatus, code: str) -> None:
        self._reply(status, {"error": {"code": code}})

    def _reply(self, status: HTTPStatus, body: dict[str, Any]) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, format: str, *args: object) -> None:
        """A line for each request would bury the results of `tspec run`."""
