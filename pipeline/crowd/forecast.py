"""What a sum of money buys."""

from typing import NamedTuple

from pipeline.crowd.money import to_micros
from pipeline.project import Panel

#: Until workers have been timed: seconds to decide, by medium; and characters read in a second.
SECONDS, READING_SPEED = {"text": 3.0, "image": 4.0, "audio": 5.0}, 25


def assumed_seconds(medium: str, characters: float) -> float:
    return SECONDS[medium] + characters / READING_SPEED


class Purchase(NamedTuple):
    answers: int
    #: In millionths: all of it, and the part that workers get.
    cost: int
    earned: int
    shifts: int | None = None


def buy(funds: int, price: int, panel: Panel | None, most: int) -> Purchase:
    """Up to `most` answers at this price each, in whole shifts where there is a panel."""
    if panel is None:
        answers = min(funds // price, most) if price else most
        return Purchase(answers, answers * price, answers * price)
    whole, needed = panel.cost(price), -(-most // panel.answers)
    shifts = min(funds // whole, needed) if whole else needed
    earned = to_micros(panel.reward) + price * panel.answers
    return Purchase(min(shifts * panel.answers, most), shifts * whole, shifts * earned, shifts)
