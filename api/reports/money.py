"""What the money has bought, and what the rest will."""

import time
from decimal import Decimal

from api.reports import overview
from api.reports.overview import Report
from api.tables import timestamp
from pipeline.crowd.forecast import assumed_seconds, buy
from pipeline.crowd.money import format_micros, to_cents, to_micros
from pipeline.project import ProjectSpec
from pipeline.store import plans, projects, record, revisions, status
from pipeline.store.connection import Project

#: The size of audit that is offered when the operator names none.
AUDIT_ANSWERS_A_LABEL = 60
#: Workers' own speed replaces the assumed one after this many answers.
TIMED_ANSWERS = 50
#: Throughput is over the newest ledger entries, up to so many, in the last minute.
RECENT_ENTRIES = 500


def forecast(handle: Project, budget: Decimal | None = None, pay: Decimal | None = None) -> Report:
    spec, now, collection = projects.spec_of(handle), status.read(handle), revisions.latest(handle)
    spec = spec if pay is None else spec.changed(pay_per_answer=pay)
    funds = max(
        (now.count("budget") if budget is None else to_micros(budget)) - now.count("spent"), 0
    )
    length, questions = (collection.characters[0], collection.questions) if collection else (0, 0)
    units, given = _units(spec, now), now.count("answers")
    price = round(units * spec.tariff.of_part(length))
    tasks = round(questions / units)
    left = max(tasks * spec.overlap_rule.most - given, 0) if collection else funds // max(price, 1)
    bought, everything = buy(funds, price, spec.panel, left), buy(10**30, price, spec.panel, tasks)
    seconds = units * assumed_seconds(collection.medium if collection else "text", length)
    if measured := given >= TIMED_ANSWERS:
        seconds = max(sum(worker.seconds for worker in status.workers(handle)) / given, 0.01)
    one = buy(10**30, price, spec.panel, spec.panel.answers if spec.panel else 1)
    in_all = now.count("spent") + bought.cost
    return {
        "funds": format_micros(funds),
        "answers": bought.answers,
        "cost": format_micros(bought.cost),
        "cost_per_answer": format_micros(one.cost // one.answers),
        "seconds_per_answer": round(seconds, 2),
        "measured": measured,
        "hours": round(bought.answers * seconds / 3600, 2),
        "hourly_pay": to_cents(one.earned / one.answers * 3600 / seconds),
        "shifts": bought.shifts,
        "pairs": now.count("examples") * len(spec.labels),
        "questions": questions,
        "cost_of_everything": format_micros(everything.cost),
        "saving": round(max(1 - in_all / everything.cost, 0), 4) if everything.cost else None,
    }


def _units(spec: ProjectSpec, now: status.Status) -> float:
    """The part questions that a typical task stands for."""
    parts = (
        1
        if spec.rules.kind == "part"
        else max(now.count("parts") / max(now.count("examples"), 1), 1)
    )
    return parts * (len(spec.labels) if spec.rules.kind == "checklist" else 1)


def spending(handle: Project) -> Report:
    points = [
        {
            "time": timestamp(int(e["time"])),
            "spent": format_micros(int(e["spent"])),
            "answers": int(e["answers"]),
        }
        for e in record.spending(handle)
    ]
    quality = [point | {"spent": format_micros(point["spent"])} for point in plans.progress(handle)]
    return {"points": points, "quality": quality, "answers_per_minute": _throughput(handle)}


def _throughput(handle: Project) -> float:
    newest, now = record.newest_entries(handle, RECENT_ENTRIES), time.time() * 1000
    recent = [entry for entry in newest if int(entry["time"]) > now - 60_000]
    span = now - int(recent[-1]["time"]) if len(recent) == RECENT_ENTRIES else 60_000
    return round(sum(entry["type"] == "answer" for entry in recent) * 60_000 / max(span, 1), 1)


def audit(handle: Project, answers: int | None = None) -> Report:
    """Its findings, and the price of `answers` more."""
    whole, now = overview.project(handle), status.read(handle)
    more, bought = (
        answers or AUDIT_ANSWERS_A_LABEL * len(whole["labels"]),
        now.count("audit_answers"),
    )
    allowed = bought + int(whole["audit_share"] * now.count("answers"))
    return {
        "labels": [{"name": label["name"], **label["audit"]} for label in whole["labels"]],
        "spent": whole["spent_on"]["audit"],
        "total_answers": bought,
        "answers_to_come": max(allowed - now.count("audit_begun"), 0),
        "quote": {
            "answers": more,
            "price": format_micros(price_of_answers(handle, more)),
            "currency": whole["currency"],
            "total_answers": bought + more,
        },
    }


def price_of_answers(handle: Project, answers: int) -> int:
    """Of part questions, at the collection's mean length, with their share of any shifts."""
    spec, collection = projects.spec_of(handle), revisions.latest(handle)
    price = spec.tariff.of_part(collection.characters[0] if collection else 0)
    return answers * spec.panel.cost(price) // spec.panel.answers if spec.panel else answers * price
