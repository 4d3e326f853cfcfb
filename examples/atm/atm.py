"""The system under test: a cash machine's controller, with a clock that the caller advances."""

from dataclasses import dataclass

PIN_ATTEMPTS = 3
TIMEOUT_SECONDS = 30
PROMPTS = {"EnterPin", "Menu", "EnterAmount", "AskAnother"}


@dataclass
class Card:
    pin: int
    balance: int


class Atm:
    """Raises `RuntimeError` on anything that the current screen does not offer."""

    def __init__(self, card: Card) -> None:
        self.card = card
        self.screen = "Welcome"
        self._attempts_left = PIN_ATTEMPTS
        self._tray = 0
        self._idle_seconds = 0.0

    def _move(self, offered_on: set[str], screen: str) -> None:
        if self.screen not in offered_on:
            raise RuntimeError(f"not offered on {self.screen}")
        self.screen = screen
        self._idle_seconds = 0.0

    def insert_card(self, readable: bool) -> None:
        self._move({"Welcome"}, "EnterPin" if readable else "TakeCard")
        self._attempts_left = PIN_ATTEMPTS

    def enter_pin(self, pin: int) -> None:
        self._attempts_left -= 1
        otherwise = "EnterPin" if self._attempts_left > 0 else "Retained"
        self._move({"EnterPin"}, "Menu" if pin == self.card.pin else otherwise)

    def ask_balance(self) -> int:
        self._move({"Menu"}, "AskAnother")
        return self.card.balance

    def choose_withdrawal(self) -> None:
        self._move({"Menu"}, "EnterAmount")

    def enter_amount(self, amount: int) -> bool:
        approved = amount <= self.card.balance
        self._move({"EnterAmount"}, "TakeCash" if approved else "AskAnother")
        if approved:
            self.card.balance -= amount
            self._tray = amount
        return approved

    def take_cash(self) -> int:
        self._move({"TakeCash"}, "AskAnother")
        cash, self._tray = self._tray, 0
        return cash

    def answer(self, another: bool) -> None:
        self._move({"AskAnother"}, "Menu" if another else "TakeCard")

    def cancel(self) -> None:
        self._move(PROMPTS, "TakeCard")

    def take_card(self) -> None:
        self._move({"TakeCard"}, "Welcome")

    def tick(self, seconds: float) -> None:
        self._idle_seconds += seconds
        if self.screen in PROMPTS and self._idle_seconds >= TIMEOUT_SECONDS:
            self.cancel()
