"""Drives the cash machine in `atm.py`."""

from atm import Atm, Card

from interface import AskBalanceOutputs, EnterAmountOutputs, Screen, TakeCashOutputs


class Driver:
    """Implements `interface.System`."""

    def __init__(self) -> None:
        self._atm = Atm(Card(pin=4071, balance=300))

    def insert_card(self, readable: bool) -> None:
        self._atm.insert_card(readable)

    def enter_pin(self, pin: int) -> None:
        self._atm.enter_pin(pin)

    def ask_balance(self) -> AskBalanceOutputs:
        return AskBalanceOutputs(self._atm.ask_balance())

    def choose_withdrawal(self) -> None:
        self._atm.choose_withdrawal()

    def enter_amount(self, amount: int) -> EnterAmountOutputs:
        return EnterAmountOutputs(self._atm.enter_amount(amount))

    def take_cash(self) -> TakeCashOutputs:
        return TakeCashOutputs(self._atm.take_cash())

    def answer(self, another: bool) -> None:
        self._atm.answer(another)

    def cancel(self) -> None:
        self._atm.cancel()

    def take_card(self) -> None:
        self._atm.take_card()

    def screen(self) -> Screen:
        return Screen[self._atm.screen]

    def account_balance(self) -> int:
        return self._atm.card.balance

    def wait(self, seconds: float) -> None:
        # The machine's clock is simulated, so no test sleeps.
        self._atm.tick(seconds)

    def tear_down(self) -> None:
        pass
