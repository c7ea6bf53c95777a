"""Tables of yes and no: workers' answers to aggregate, and an operator's gold."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pipeline.crowd.skills import Votes
from pipeline.data.formats.base import read_lines
from pipeline.data.formats.tables import read_columns
from pipeline.data.records import Notes
from pipeline.errors import InputError

YES_WORDS, NO_WORDS = ("1", "yes", "y", "true"), ("0", "no", "n", "false")
WORDS = dict.fromkeys(YES_WORDS, True) | dict.fromkeys(NO_WORDS, False)


class Answers(NamedTuple):
    #: In the order of their first rows.
    tasks: list[str]
    votes: Votes


def read_answers(content: bytes, encoding: str | None, notes: Notes) -> Answers:
    """Of a worker's several answers to one task, the first is kept."""
    tasks: dict[str, int] = {}
    workers: dict[str, int] = {}
    said: dict[tuple[int, int], bool] = {}
    for where, (task, worker, label) in _filled(content, encoding, notes, "task worker label"):
        pair = tasks.setdefault(task, len(tasks)), workers.setdefault(worker, len(workers))
        if pair in said:
            notes.count("Later answers by one worker to one task, left out", where)
        said.setdefault(pair, _is_yes(label, where, "label"))
    if not said:
        raise InputError("The table has no answers.")
    questions, voters = np.array(list(said)).T
    return Answers(list(tasks), Votes(questions, voters, np.array(list(said.values()))))


def read_gold(content: bytes, encoding: str | None, notes: Notes) -> list[dict[str, object]]:
    """As the API takes it."""
    gold: list[dict[str, object]] = []
    for where, cells in _filled(content, encoding, notes, "example part label answer"):
        example, part, label, answer = cells
        if not (number := _whole(part)).isdecimal() or len(number) > 9:
            raise InputError(f"{where}: `part` is {part[:40]!r}. It counts from 0.")
        word = "yes" if _is_yes(answer, where, "answer") else "no"
        gold.append({"example": example, "part": int(number), "label": label, "answer": word})
    if not gold:
        raise InputError("The table has no questions.")
    return gold


def _filled(
    content: bytes, encoding: str | None, notes: Notes, columns: str
) -> Iterator[tuple[str, list[str]]]:
    names = columns.split()
    for where, cells in read_columns(read_lines(content, encoding, notes), names, (), notes):
        if "" in (stripped := [cell.strip() for cell in cells]):
            raise InputError(f"{where}: `{names[stripped.index('')]}` is empty.")
        yield where, stripped


def _whole(cell: str) -> str:
    """A spreadsheet may write 1 as 1.0 or 1,00."""
    whole, _, decimals = cell.replace(",", ".").partition(".")
    return whole if decimals in ("0", "00") else cell


def _is_yes(cell: str, where: str, column: str) -> bool:
    if (found := WORDS.get(cell if cell in WORDS else _whole(cell).lower())) is None:
        raise InputError(f"{where}: `{column}` is {cell[:40]!r}. It must be 0 or 1, or yes or no.")
    return found
