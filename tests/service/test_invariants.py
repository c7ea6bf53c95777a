"""The Lua scripts beside a simple model of the leases and the money, whatever workers do."""

from collections import Counter
from dataclasses import dataclass
from decimal import Decimal

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from pipeline.store import verdicts
from tests.support import money, plain, question

PAY = Decimal("0.01")
WORKERS, WORDS = st.integers(0, 2), st.sampled_from(["yes", "no", "no", "skip"])
RULES = [("cmal", 1), ("cmal", 2), ("cmal", 3), ("default", 2), ("default", None)]


@dataclass
class Task:
    shown: dict
    worker: int
    said: str = ""
    awaited: bool = True
    paid_out: bool = False

    @property
    def paid(self):
        return self.said in ("yes", "no")


class Desk(RuleBasedStateMachine):
    """Money is counted in answers. Which question comes next is the planner's affair."""

    def __init__(self, operator):
        super().__init__()
        self.operator, self.project = operator, None
        self.tasks, self.held, self.last, self.late = {}, {}, {}, False

    @initialize(asking=st.sampled_from(RULES), budget=st.sampled_from([2, 4, 100]))
    def start(self, asking, budget):
        (strategy, self.overlap), self.budget = asking, budget
        options = {"overlap": self.overlap, "budget": str(PAY * budget), "screening": False}
        self.project = self.operator.running(plain(3, 2), strategy=strategy, max_skips=2, **options)
        self.workers = [self.project.join(f"w{number}") for number in range(3)]

    @property
    def spent(self):
        return sum(task.paid for task in self.tasks.values())

    @property
    def reserved(self):
        return sum(not task.paid for task in self.held.values())

    def see(self, worker, turn):
        shown, own = turn["task"], [t for t in self.tasks.values() if t.worker == worker]
        if worker in self.held:
            assert shown["id"] == self.held[worker].shown["id"]
        elif shown:
            assert all(
                t.shown["id"] == shown["id"] for t in own if question(t.shown) == question(shown)
            )
            assert not (shown["id"] in self.tasks and self.tasks[shown["id"]].said)
            self.held[worker] = self.tasks[shown["id"]] = Task(shown, worker)
        assert Decimal(turn["earned"]) == PAY * sum(task.paid for task in own)

    def send(self, task, word):
        holds = self.held.get(task.worker) is task
        if not task.awaited:
            accepted = word == task.said
        elif word == "skip":
            accepted = not task.paid_out
        else:
            accepted = task.paid or holds or self.spent + self.reserved < self.budget
        turn = self.workers[task.worker].answer(task.shown, word)
        assert turn["accepted"] == accepted
        if accepted and task.awaited:
            task.said, task.awaited, self.last[task.worker] = word, False, task
            self.late |= not holds
            if holds:
                del self.held[task.worker]
        self.see(task.worker, turn)

    @rule(worker=WORKERS, words=st.lists(WORDS, max_size=2), times=st.integers(1, 2))
    def work(self, worker, words, times):
        self.see(worker, self.workers[worker].next())
        for word in words:
            for task in [self.held[worker]] * times if worker in self.held else ():
                self.send(task, word)

    @rule(back=st.integers(1, 6), word=WORDS)
    def answer_any_task_again_or_late(self, back, word):
        for task in list(self.tasks.values())[-back:][:1]:
            self.send(task, word)

    @rule(worker=WORKERS)
    def undo(self, worker):
        if task := self.last.get(worker):
            reply = self.workers[worker].send("POST", f"/tasks/{task.shown['id']}/undo")
            if reply.status_code == 200:
                self.held[worker], task.awaited = task, True
                self.see(worker, reply.json)
            else:
                assert (reply.status_code, task.said) == (409, "skip")

    @rule(worker=WORKERS)
    def expire(self, worker):
        if task := self.held.pop(worker, None):
            self.project.expire(task.shown)
            verdicts.tidy(self.project.handle)

    @rule(change=st.integers(-1, 2))
    def set_budget(self, change):
        budget, path = max(self.spent + self.reserved + change, 0), f"/projects/{self.project.id}"
        reply = self.operator.send("POST", f"{path}/budget", json={"budget": str(PAY * budget)})
        assert (reply.status_code == 200) == (budget >= self.spent + self.reserved)
        self.budget = budget if reply.status_code == 200 else self.budget

    @rule()
    def pay_out(self):
        if due := [task for task in self.tasks.values() if task.paid and not task.paid_out]:
            assert Decimal(self.project.post("payouts")["amount"]) == PAY * len(due)
            for task in due:
                task.paid_out = True

    @rule()
    def learn(self):
        self.project.catch_up()

    @invariant()
    def the_books_balance(self):
        expected = self.spent, PAY * self.spent, PAY * self.reserved
        assert tuple(map(Decimal, money(self.project))) == expected
        assert self.spent + self.reserved <= self.budget

    def teardown(self):
        if self.project:
            votes = {n: str(int(t.said == "yes")) for n, t in self.tasks.items() if t.paid}
            votes |= {
                task["id"]: "0" for _, task in self.project.work(self.workers, lambda _: "no")
            }
            exported, ledger = self.project.export("answers"), self.project.export("ledger")
            assert {row["task_id"]: row["label"] for row in exported} == votes
            assert money(self.project) == (len(exported), str(PAY * len(votes)), "0.00")
            assert sum(Decimal(row["amount"]) for row in ledger) == PAY * len(votes)
            asked = Counter(row["task"] for row in exported if row["purpose"] != "gold")
            assert self.late or max(asked.values(), default=0) <= (self.overlap or 3)


def test_the_scripts_agree_with_the_model_and_the_work_ends(operator):
    chosen = settings(max_examples=25, stateful_step_count=30)
    run_state_machine_as_test(lambda: Desk(operator), settings=chosen)
