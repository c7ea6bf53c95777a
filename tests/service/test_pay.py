"""Shifts for panels, and payout batches."""

from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import money, plain, rows

PANEL = {
    "reward": "1.00",
    "answers": 3,
    "fee_percent": "40",
    "completion_code": "C0DE",
    "completion_url": "http://127.0.0.1:9/done?cc=C0DE",
}


def with_panel(operator, examples=20, **spec):
    return operator.running(plain(examples), **{"pay_per_answer": "0.10", "panel": PANEL, **spec})


def finish(project, worker):
    project.work([worker], lambda task: "no")
    return worker.next()["shift"]


def abandon(project):
    handle = project.handle
    for number in handle.redis.zrange(handle.key("on_shift"), 0, -1):
        handle.redis.zadd(handle.key("on_shift"), {number: 1})
    project.catch_up()


def test_a_shift_reserves_its_whole_cost_and_ends_with_the_code(operator):
    project = with_panel(operator)
    worker = project.enter("p1")
    assert project.enter("p1").token == worker.token
    assert money(project) == (0, "0.00", "1.82")
    assert worker.next()["shift"]["completion_code"] is None
    assert finish(project, worker).items() >= {"outcome": "done", "completion_code": "C0DE"}.items()
    assert money(project) == (3, "1.82", "0.00")
    assert (
        project.get()["spent_on"].items()
        >= {"first": "0.30", "shift": "1.00", "fee": "0.52"}.items()
    )


def test_there_is_a_code_and_the_reward_when_work_runs_out(operator):
    project = with_panel(operator, examples=1)
    assert finish(project, project.enter("p1"))["completion_code"] == "C0DE"
    assert money(project) == (1, "1.54", "0.00")


@pytest.mark.parametrize("ending", ["workers/ban", "archive"])
def test_there_is_a_code_and_the_reward_when_the_operator_ends_it(operator, ending):
    project = with_panel(operator)
    worker = project.enter("p1")
    project.post(ending, worker="p1")
    assert worker.next()["shift"].items() >= {"completion_code": "C0DE", "reward": "1.00"}.items()


def test_the_last_shift_is_shorter_and_a_latecomer_gets_a_code(operator):
    project = with_panel(operator, budget="3.40", panel=PANEL | {"no_work_code": "N0"})
    workers = [project.enter(name) for name in ("p1", "p2", "p3")]
    shifts = [finish(project, worker) for worker in workers]
    assert [(s["answers"], s["completion_code"]) for s in shifts] == [
        (3, "C0DE"),
        (1, "C0DE"),
        (0, "N0"),
    ]
    assert shifts[2]["completion_url"].endswith("cc=N0")
    assert (money(project), project.get()["finished"]) == ((4, "3.36", "0.00"), "budget")
    assert "turned_away" in [warning["kind"] for warning in project.get()["warnings"]]


def test_an_abandoned_shift_frees_its_money_and_pays_its_share(operator):
    project = with_panel(operator)
    worker = project.enter("p1")
    held = worker.answer(worker.take(), "no")["task"]
    abandon(project)
    assert not worker.answer(held, "no")["accepted"]
    assert money(project) == (1, "0.606667", "0.00")
    assert project.post("payouts")["to_pay"] == "0.43"


def test_a_participant_has_one_shift_and_others_stay_out(operator):
    project = with_panel(operator)
    finish(project, project.enter("p1"))
    body = {"invite": project.invite, "session": "other"}
    assert operator.refusal("/shifts", participant="p1", **body)[0] == 409
    assert operator.refusal("/shifts", participant="=1,2", **body)[0] == 400
    assert operator.refusal("/join", invite=project.invite, worker="w", secret="s")[0] == 409


def test_the_prolific_file_has_the_bonus_and_not_the_reward(operator):
    project = with_panel(operator)
    finish(project, project.enter("p1"))
    key, path = {"Idempotency-Key": "k"}, f"/projects/{project.id}/payouts"
    assert [operator.send("POST", path, key).json["batch"] for _ in range(2)] == [1, 1]
    assert project.file("payouts/1/prolific.csv") == b"p1,0.30\n"
    assert project.refusal("payouts")[0] == 409


def test_an_answer_that_was_paid_out_cannot_be_taken_back(operator):
    project = operator.running(plain(3))
    worker = project.join("w")
    worker.answer(task := worker.take(), "yes")
    project.post("payouts")
    worker.undo(task)
    assert [worker.answer(task, word)["accepted"] for word in ("skip", "no")] == [False, True]
    assert project.get()["unbatched"] == "0.00"


@settings(max_examples=12)
@given(
    st.lists(
        st.tuples(
            st.integers(0, 2), st.sampled_from(["no", "no", "skip", "undo", "close", "leave"])
        ),
        min_size=10,
        max_size=30,
    )
)
def test_batches_add_up_to_the_ledger_and_share_no_answer(operator, script):
    project = with_panel(
        operator,
        pay_per_answer="0.004",
        panel=PANEL | {"answers": 6, "open_link": True, "fee_percent": "33.3"},
    )
    workers = [project.enter("p0"), project.enter("p1"), project.join("p2")]
    for number, action in [(2, "no"), *script, (0, "leave"), (0, "close")]:
        reply = (worker := workers[number]).next()
        if action == "close":
            operator.send("POST", f"/projects/{project.id}/payouts")
        elif action == "leave":
            abandon(project)
        elif action == "undo":
            worker.send("POST", f"/tasks/{reply['last_task']}/undo")
        elif reply["task"]:
            worker.answer(reply["task"], action)
    batches = range(1, len(project.get("payouts")["payouts"]) + 1)
    paid = [row for n in batches for row in rows(project.file(f"payouts/{n}/workers.csv").decode())]

    def total(table, column):
        return sum(Decimal(row[column]) for row in table)

    now, carried = project.get(), {row["worker"]: row for row in paid}.values()
    assert (
        total(paid, "amount") == total(project.export("ledger"), "amount") == Decimal(now["spent"])
    )
    assert (total(paid, "answers"), now["on_shift"]) == (now["answers"], 0)
    owed = total(paid, "to_pay") + total(paid, "paid_by_platform") + total(carried, "carried")
    assert owed == total(project.get("workers")["workers"], "earned")
