"""Gold, qualification, screening, bans and what they do to the verdicts."""

import random
from collections import Counter

import pytest

from pipeline.evaluation.oracle import Oracle
from tests.support import clusters, jsonl, plain, question

DEFAULT = {"strategy": "default"}


def gold(*answers):
    return [
        {"example": f"x{i}", "part": 0, "label": "a", "answer": a} for i, a in enumerate(answers)
    ]


def standings(project):
    return {worker["name"]: worker["standing"] for worker in project.get("workers")["workers"]}


def qualifying(operator):
    project = operator.create(qualification=3, pass_mark=0.6, **DEFAULT)
    project.upload(jsonl(plain(8)))
    refusal = operator.send("POST", f"/projects/{project.id}/start")
    assert "needs 3 gold questions, and the project has 0" in refusal.json["error"]
    project.post("gold", questions=gold("yes", "yes", "yes"))
    project.post("start")
    project.catch_up()
    return project


@pytest.mark.parametrize("seed", [0, 1])
def test_careless_workers_are_stopped_and_keep_their_pay(operator, seed):
    oracle, rng = Oracle(clusters(500, "a")), random.Random(seed)
    project = operator.running(oracle.blind(), budget="12.00", **DEFAULT)
    habits = {f"honest-{n}": oracle.truthful for n in range(5)}
    habits |= {"no": lambda task: "no", "random": lambda task: rng.choice(["yes", "no"])}
    workers, counts = {name: project.join(name) for name in habits}, Counter()
    for _ in range(60):
        for name, worker in [*workers.items()] * 3:
            if task := worker.next()["task"]:
                counts[name] += worker.answer(task, habits[name](task))["accepted"]
        project.catch_up()
        if Counter(standings(project).values())["careless"] == 2:
            break
    report = {worker["name"]: worker for worker in project.get("workers")["workers"]}
    stopped = {name for name, worker in report.items() if worker["standing"] != "active"}
    assert stopped == {"no", "random"}
    assert workers["no"].next()["status"] == "finished"
    assert report["no"]["earned"] == f"{counts['no'] / 100:.2f}"
    assert report["honest-0"]["specificity"] > 0.85
    assert "gold" in {row["purpose"] for row in project.export("answers")}


@pytest.mark.parametrize("strategy", ["default", "cmal", "quire"])
def test_verdicts_follow_a_ban_and_a_reinstatement(operator, strategy):
    project = operator.running(plain(2), strategy=strategy, overlap=1)
    worker = project.join("w")
    task = worker.take()
    held = worker.answer(task, "yes")["task"]
    project.catch_up()
    verdict = {(task["example"], "a"): (1, "crowd")}
    assert project.verdicts() == verdict

    for _ in range(2):
        project.post("workers/ban", worker="w")
    project.catch_up()
    assert project.verdicts() == {}
    assert not worker.answer(held, "yes")["accepted"]
    assert worker.send("POST", f"/tasks/{task['id']}/undo").status_code == 409
    assert (worker.next()["status"], worker.next()["earned"]) == ("finished", "0.01")
    assert project.get()["reserved"] == "0.00"

    project.post("workers/reinstate", worker="w")
    project.catch_up()
    assert project.verdicts() == verdict
    assert standings(project) == {"w": "reinstated"}


def test_a_banned_workers_questions_are_asked_again(operator):
    project = operator.running(plain(1), max_overlap=1, **DEFAULT)
    project.work([project.join("bad")], lambda task: "yes")
    good = project.join("good")
    project.post("workers/ban", worker="bad")
    project.work([good], lambda task: "no")
    assert project.verdicts() == {("x0", "a"): (0, "crowd")}


def test_gold_looks_like_any_task_and_goes_once_to_a_worker(operator):
    project = operator.running(plain(150), overlap=1, screening=False, **DEFAULT)
    for _ in range(2):
        assert project.post("gold", questions=gold("yes", "no"))["gold"] == 2
    project.catch_up()
    done = project.work([project.join(f"w{n}") for n in range(30)], lambda task: "no")
    assert len({(worker.token, question(task)) for worker, task in done}) == len(done)
    assert len({(tuple(task), task["pay"], task["id"][:14]) for _, task in done}) == 1
    dealt = {row["example"] for row in project.export("answers") if row["purpose"] == "gold"}
    assert {"x0"} <= dealt <= {"x0", "x1"}
    assert project.verdicts()["x0", "a"] == (1, "given")


def test_gold_can_be_corrected(operator):
    project = operator.running(plain(2), **DEFAULT)
    project.post("gold", questions=gold("yes"))
    project.post("gold", questions=gold("no"))
    project.catch_up()
    assert [(q["example"], q["answer"]) for q in project.get("gold")["questions"]] == [("x0", "no")]
    assert project.verdicts() == {("x0", "a"): (0, "given")}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"example": "x9"}, "no example 'x9'"),
        ({"part": 1}, "no part 1"),
        ({"label": "z"}, "'z' is not one of"),
        ({"answer": "no"}, "both answers"),
    ],
)
def test_bad_gold_is_refused_whole(operator, change, cause):
    project = operator.running(plain(2), **DEFAULT)
    body = {"questions": [*gold("yes"), gold("yes")[0] | change]}
    assert cause in operator.send("POST", f"/projects/{project.id}/gold", json=body).json["error"]
    assert project.get()["gold"] == 0


@pytest.mark.parametrize(
    ("words", "standing"), [("yes no yes", "active"), ("no skip yes", "failed")]
)
def test_qualification_gives_feedback_and_is_paid_either_way(operator, words, standing):
    project = qualifying(operator)
    worker = project.join("w")
    for number, word in enumerate(words.split(), 1):
        task = worker.take()
        assert task["qualification"] == {"number": number, "of": 3}
        for _ in range(2):
            reply = worker.answer(task, word)
            assert reply["feedback"] == {"correct": word == "yes", "answer": "yes"}
        assert worker.send("POST", f"/tasks/{task['id']}/undo").status_code == 409
    assert standings(project) == {"w": standing}
    if standing == "failed":
        assert (reply["status"], reply["earned"]) == ("finished", "0.02")
        project.post("workers/reinstate", worker="w")
    assert "qualification" not in worker.take()


def test_an_expired_practice_question_comes_back(operator):
    project = qualifying(operator)
    worker = project.join("w")
    for _ in range(5):
        project.expire(worker.take())
    for _ in range(3):
        assert worker.answer(worker.take(), "yes")["feedback"]["correct"]
    assert "qualification" not in worker.take()
