"""The rows of the exports of answers and of money."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from itertools import starmap

from pipeline.bags import ALL
from pipeline.crowd.answers import votes
from pipeline.crowd.money import format_micros
from pipeline.data.spreadsheets import Row
from pipeline.store import desk, keys, payouts, projects, record, revisions
from pipeline.store.connection import Project


def timestamp(milliseconds: int) -> str:
    return datetime.fromtimestamp(milliseconds / 1000, UTC).isoformat(timespec="milliseconds")


def answers(project: Project) -> Iterable[Row]:
    # The events are fixed first, so that the collection has every example that they name.
    events, collection = record.standing_answers(project), revisions.latest(project)
    if collection is None:
        return []
    names = projects.spec_of(project).label_names

    def rows(event: record.Entry) -> Iterator[Row]:
        said = votes(event["answer"], keys.parse_question(event["question"]), len(names))
        for question, word, key in said:
            example, part, label = question
            yield (
                desk.task_id(project, event["task"]),
                keys.question_name(question, keys.is_audit(event["question"])),
                event["worker"],
                int(word == "yes"),
                collection.ids[example],
                key if part == ALL else collection.position(example, part),
                names[label],
                format_micros(int(event["pay"]) // len(said)),
                timestamp(int(event["time"])),
                event["purpose"],
            )

    return (row for event in events for row in rows(event))


def ledger(project: Project) -> Iterator[Row]:
    ends = [batch.through for batch in payouts.batches(project)]

    def row(number: int, entry: record.Entry) -> Row:
        task = desk.task_id(project, entry["task"]) if "task" in entry else ""
        batch = bisect_left(ends, number) + 1
        paid = format_micros(int(entry["amount"])), timestamp(int(entry["time"])), entry["purpose"]
        where = entry.get("shift", ""), batch if batch <= len(ends) else ""
        return entry["type"], entry["worker"], task, *paid, *where

    return starmap(row, enumerate(record.ledger(project), 1))


def payout(project: Project, batch: payouts.Batch) -> list[Row]:
    return [
        (batch.number, worker, answers, *map(format_micros, amounts))
        for worker, answers, *amounts in payouts.lines(project, batch)
    ]


def bonuses(project: Project, batch: payouts.Batch) -> str:
    """Only those who came from the panel, and are owed a cent or more."""
    panel = {shift["worker"] for shift in payouts.shifts(project)}
    owed = (line for line in payouts.lines(project, batch) if line.worker in panel and line.to_pay)
    return "".join(f"{line.worker},{format_micros(line.to_pay)}\n" for line in owed)


EXPORTS: dict[str, tuple[str, Callable[[Project], Iterable[Row]]]] = {
    "answers": ("task_id,task,worker,label,example,part,label_name,pay,time,purpose", answers),
    "ledger": ("type,worker,task_id,amount,time,purpose,shift,batch", ledger),
}
