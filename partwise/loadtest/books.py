"""What must hold after any run, checked through the API alone."""

import csv
import io
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import Any

from partwise.client import Client

#: A sweep ends expired leases every 2 seconds, and may itself be recovering.
SWEEP_PATIENCE = 30


def table(client: Client, project: str, name: str) -> list[dict[str, str]]:
    text = b"".join(client.export(project, name, raw=True)).decode()
    return list(csv.DictReader(io.StringIO(text, newline="")))


def check(
    client: Client,
    project: str,
    accepted: Mapping[str, Mapping[str, Any]],
    versions: Sequence[Sequence[int]],
) -> dict[str, bool]:
    """Once the workers have left. `versions` are the labels', each time that they were read."""
    deadline = time.monotonic() + client.project(project)["lease_seconds"] + SWEEP_PATIENCE
    while (now := client.project(project))["leases"] and time.monotonic() < deadline:
        time.sleep(0.2)
    answers, ledger = table(client, project, "answers"), table(client, project, "ledger")
    shifts = client.shifts(project)
    spent, reserved = Decimal(now["spent"]), Decimal(now["reserved"])
    ended = [shift for shift in shifts if shift["outcome"]]
    owed = _total(answers, "pay") + _total(ended, "reward") + _total(ended, "fee")
    paid = Counter(entry["task_id"] for entry in ledger if entry["type"] == "answer")
    return {
        "every acknowledged answer is there once": _matches(answers, accepted),
        "each answer is paid once": paid == Counter(accepted.keys())
        and len(paid) == now["answers"],
        "spent plus reserved is within the budget": spent + reserved <= Decimal(now["budget"]),
        "the ledger equals the answers, shifts and fees": _total(ledger, "amount") == spent == owed,
        "no lease or reservation is stuck": not now["leases"]
        and reserved == _total(shifts, "reserved"),
        "model versions only move forward": all(
            a <= b
            for before, after in pairwise(versions)
            for a, b in zip(before, after, strict=True)
        ),
    }


def _total(rows: Iterable[Mapping[str, Any]], column: str) -> Decimal:
    return sum((Decimal(row[column]) for row in rows), Decimal(0))


def _matches(answers: list[dict[str, str]], accepted: Mapping[str, Mapping[str, Any]]) -> bool:
    by_task = defaultdict(list)
    for row in answers:
        by_task[row["task_id"]].append(row)

    def agrees(rows: list[dict[str, str]], body: Mapping[str, Any]) -> bool:
        if "labels" in body:
            return sorted(row["label_name"] for row in rows if row["label"] == "1") == list(
                body["labels"]
            )
        return [row["label"] for row in rows] == [str(int(body["answer"] == "yes"))]

    return by_task.keys() == accepted.keys() and all(
        agrees(by_task[t], b) for t, b in accepted.items()
    )
