"""Workers, their shifts and their pay."""

from collections import Counter

from api.reports.overview import Report
from api.tables import timestamp
from pipeline.crowd.money import format_micros, to_cents, to_micros
from pipeline.store import payouts, projects, status
from pipeline.store.connection import Project

#: A rate is worked out only from this many answers.
LEAST_ANSWERS = 5


def workers(handle: Project) -> list[Report]:
    least = to_micros(projects.spec_of(handle).min_hourly_pay)
    # The reward comes at a shift's end. Until then, the share that has been worked counts.
    coming: Counter[str] = Counter()
    for shift in payouts.open_shifts(handle):
        coming[shift["worker"]] += shift["reward"] * shift["answers"] // max(shift["most"], 1)

    def report(worker: status.WorkerStatus) -> Report:
        timed = worker.answers >= LEAST_ANSWERS and worker.seconds > 0
        hourly = (worker.earned + coming[worker.name]) * 3600 / worker.seconds if timed else None
        return worker._asdict() | {
            "earned": format_micros(worker.earned),
            "seconds_per_answer": round(worker.seconds / worker.answers, 2) if timed else None,
            "hourly_pay": None if hourly is None else to_cents(hourly),
            "underpaid": hourly is not None and hourly < least,
        }

    return list(map(report, status.workers(handle)))


def shifts(handle: Project) -> list[Report]:
    amounts = {"reward": "reward", "bonus": "bonus", "fee": "fee", "reserved": "held"}
    return [
        {
            name: shift.get(name)
            for name in ("number", "worker", "study", "session", "outcome", "answers")
        }
        | {name: format_micros(int(shift.get(field, 0))) for name, field in amounts.items()}
        | {"started": timestamp(shift["started"])}
        for shift in payouts.shifts(handle)
    ]


def payout(handle: Project, batch: payouts.Batch) -> Report:
    lines = payouts.lines(handle, batch)
    amounts = ("amount", "fees", "paid_by_platform", "to_pay")
    return {
        "batch": batch.number,
        "time": timestamp(batch.time),
        "workers": len(lines),
        "answers": sum(line.answers for line in lines),
        **{name: format_micros(sum(getattr(line, name) for line in lines)) for name in amounts},
    }
