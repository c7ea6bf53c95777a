"""Previews, forecasts, edits, review and warnings."""

import pytest

from pipeline.evaluation.oracle import Oracle
from pipeline.store import duties
from tests.media import image, sound
from tests.support import clusters, jsonl, money, plain
from workers.app import QUEUES

TWO_LABELS = [{"name": "a"}, {"name": "b"}]


def test_a_preview_shows_columns_and_parts_and_stores_nothing(operator):
    project = operator.create(labels=TWO_LABELS)
    table = b"Key;Text\n007;One. Two.\n8;\n"
    found = project.send_file("preview", table, "a.csv").json
    assert (found["columns"], "no column called 'id'" in found["error"]) == (["Key", "Text"], True)
    found = project.send_file("preview", table, "a.csv", id_column="Key").json
    assert found["samples"] == [
        {"example": "007", "count": 2, "parts": [{"text": "One."}, {"text": "Two."}]}
    ]
    assert (found["cost_of_everything"], found["notes"]) == (
        "0.04",
        ["Empty examples left out: 1 (first at line 3)."],
    )
    for content, name, key in [(image(), "a.png", "image"), (sound(), "a.wav", "spectrogram")]:
        assert (
            project.send_file("preview", content, name)
            .json["samples"][0][key]
            .startswith("data:image")
        )
    assert (project.get("jobs")["jobs"], list(operator.store.blobs.folder.rglob("*"))) == ([], [])


def test_the_forecast_says_what_the_budget_buys(operator):
    project = operator.running(
        plain(50, parts=4), labels=TWO_LABELS, budget="5.00", pay_per_answer="0.05"
    )
    expected = {
        "answers": 100,
        "cost": "5.00",
        "pairs": 100,
        "questions": 400,
        "cost_of_everything": "20.00",
        "saving": 0.75,
    }
    assert project.get("forecast").items() >= expected.items()
    assert project.get("forecast?budget=100")["cost"] == "20.00"
    project.post(
        "settings",
        panel={"reward": "1", "answers": 10, "fee_percent": "50", "completion_code": "C"},
    )
    assert project.get("forecast").items() >= {"answers": 20, "shifts": 2, "cost": "4.50"}.items()


def test_a_new_pay_leaves_tasks_in_hand_their_price(operator):
    project = operator.running(plain(3))
    task = (worker := project.join("w")).take()
    project.post("settings", pay_per_answer="0.20")
    worker.answer(worker.answer(task, "no")["task"], "no")
    assert money(project) == (2, "0.21", "0.20")
    assert project.refusal("settings", strategy="default")[0] == 400


@pytest.mark.parametrize("strategy", ["default", "cmal"])
def test_labels_can_be_added_and_renamed_while_it_runs(operator, strategy):
    oracle = Oracle(clusters(20))
    project = operator.running(oracle.blind(), strategy=strategy, overlap=1)
    worker = project.join("w")
    project.work([worker], oracle.truthful)
    before = project.verdicts()
    for _ in range(2):
        project.post("labels", labels=[{"name": "b"}])
        project.post("labels/edit", label="a", name="first")
    assert len(project.export("labels")) == 40
    project.catch_up()
    assert project.verdicts() == {
        (example, "first"): verdict for (example, _), verdict in before.items()
    }
    assert {task["label"] for _, task in project.work([worker], oracle.truthful)} == {"b"}
    assert project.refusal("labels/edit", label="b", name="FIRST")[0] == 400


def test_workers_get_runs_of_one_label(operator):
    project = operator.running(plain(40), labels=TWO_LABELS, run_length=5)
    worker, seen = project.join("w"), ""
    for _ in range(5):
        seen += (task := worker.take())["label"]
        worker.answer(task, "no")
    assert len(set(seen)) == 1


def test_a_sentence_comes_with_its_own_paragraph(operator):
    project = operator.running([{"id": 1, "text": "Far away.\n\nFirst. Second. Third.\n\nLater."}])
    shown = {
        t["text"]: (t["before"], t["after"])
        for _, t in project.work([project.join("w")], lambda task: "no")
    }
    assert (shown["Second."], shown["Later."]) == (("First.", "Third."), ("", ""))


def test_the_operators_word_overrides_a_dispute_and_can_be_gold(operator):
    project, words = operator.running(plain(1), overlap=3), iter(["no", "no", "yes"])
    project.work([project.join(name) for name in "uvw"], lambda task: next(words))
    (disputed,) = project.get("disputed")["questions"]
    assert (disputed["example"], disputed["yes"], disputed["no"]) == ("x0", 1, 2)
    assert (
        project.post("verdicts", example="x0", part=0, label="a", answer="yes", gold=True)["gold"]
        == 1
    )
    project.catch_up()
    assert (project.verdicts(), project.get("disputed")["total"]) == (
        {("x0", "a"): (1, "given")},
        0,
    )


@pytest.mark.parametrize("strategy", ["default", "cmal"])
def test_the_operator_can_override_a_whole_example(operator, strategy):
    project = operator.running(plain(2, parts=2), strategy=strategy, overlap=1)
    project.work([project.join("w")], lambda task: "yes")
    project.post("verdicts", example="x1", label="a", answer="no")
    project.catch_up()
    assert project.verdicts() == {("x0", "a"): (1, "crowd"), ("x1", "a"): (0, "given")}


def test_a_reported_example_is_withheld_until_it_is_restored(operator):
    project = operator.running(plain(1, parts=3))
    ada, bo = project.join("ada"), project.join("bo")
    ada.answer(ada.take(), {"answer": "skip", "report": "Garbled"})
    assert project.work([ada, bo], lambda task: "no") == []
    assert (
        project.get("reports")["questions"][0].items()
        >= {"example": "x0", "note": "Garbled"}.items()
    )
    project.post("reports/restore", example="x0")
    assert len(project.work([bo], lambda task: "no")) == 3


def test_browsing_ranks_examples_and_shows_the_evidence(operator):
    oracle = Oracle(examples := clusters(60))
    project = operator.running(examples[:40], labels=TWO_LABELS, strategy="default")
    project.upload(jsonl(oracle.blind()[40:]))
    found = project.get("examples?label=b&source=model&min_probability=0.5")["questions"]
    assert found == sorted(found, key=lambda each: -each["probability"])
    assert {oracle.truthful(each) for each in found} == {"yes"}


def test_a_slow_worker_is_flagged_as_underpaid(operator):
    project = operator.running(plain(9))
    worker = project.join("w")
    for _ in range(5):
        worker.answer(worker.take(), "no")
    assert not project.get("workers")["workers"][0]["underpaid"]
    project.change("workers", "w", busy=30_000)
    expected = {"seconds_per_answer": 6.0, "hourly_pay": "6.00", "underpaid": True}
    assert project.get("workers")["workers"][0].items() >= expected.items()


def test_warnings_name_what_is_down(operator):
    project = operator.running(plain(1, parts=2))

    def kinds():
        return [warning["kind"] for warning in project.get()["warnings"]]

    assert kinds() == ["celery"]
    duties.mark_served(operator.store, QUEUES)
    assert kinds() == ["scheduler"]
    duties.mark_swept(operator.store)
    assert kinds() == []
    assert [bool(project.join(name).next()["task"]) for name in "vw"] == [True, False]
    assert kinds() == ["queue"]


def test_an_archived_project_hands_out_nothing_and_loses_nothing(operator):
    project = operator.running(plain(3))
    task = (worker := project.join("w")).take()
    project.post("archive")
    assert worker.answer(task, "yes").items() >= {"accepted": True, "status": "finished"}.items()
    project.post("start")
    assert worker.take()
