from dataclasses import replace

import pytest

from pipeline.evaluation.oracle import Oracle
from pipeline.models.label import LabelModel
from pipeline.store import duties, models, plans, snapshots, status, verdicts
from pipeline.strategies import STRATEGIES
from tests.support import clusters, plain, question
from workers import aggregation, planning, tasks, training

TWO_LABELS = [{"name": "a"}, {"name": "b"}]


def answer_some(project, count, without=None):
    worker = project.join("w")
    for number in range(count):
        worker.answer(worker.take(), ["yes", "no"][number % 2])
        project.catch_up(without)


def test_models_are_current_only_once_every_step_has_run(operator):
    project = operator.running(plain(9))
    answer_some(project, 2)
    worker = project.join("w")
    worker.answer(worker.take(), "yes")
    for duty in ("aggregate", "plan", "train:0", "plan"):
        assert not project.get()["models_current"]
        tasks.perform(project.handle, duty)
    assert project.get()["models_current"]


def test_only_the_label_that_changed_is_retrained(operator):
    project = operator.running(plain(9), labels=TWO_LABELS)
    worker = project.join("w")
    worker.answer(task := worker.take(), "yes")
    aggregation.aggregate(project.handle)
    assert status.read(project.handle).stale_labels() == ["ab".index(task["label"])]


def test_many_answers_queue_one_celery_message(operator):
    project = operator.running(plain(30))
    operator.store.redis.delete("partwise:celery:aggregate")
    worker = project.join("w")
    for _ in range(20):
        worker.answer(worker.take(), "no")
    assert operator.store.redis.llen("partwise:celery:aggregate") == 1


def test_versions_rise_and_old_ones_thin_out(operator):
    project = operator.running(plain(40))
    answer_some(project, 20)
    kept = models.versions(project.handle, 0)
    assert [training.version for training in kept][-5:] == [15, 16, 17, 18, 19]
    assert [t.position for t in kept] == sorted({t.position for t in kept})
    assert 5 < len(list(operator.store.blobs.folder.rglob("scores.npz"))) == len(kept) <= 13
    label = project.get()["labels"][0]
    assert [label[k] for k in ("model_version", "answers", "positives", "negatives")] == [
        19,
        20,
        10,
        10,
    ]


def test_a_rollback_is_a_new_version_that_stays_until_it_is_unpinned(operator):
    project = operator.running(plain(30))
    answer_some(project, 3)
    then = {row["example"]: row["probability"] for row in project.export("labels")}
    answer_some(project, 3)
    for _ in range(2):
        project.post("models/rollback", label="a", version=2)
    answer_some(project, 2)
    label, modelled = (
        project.get()["labels"][0],
        [r for r in project.export("labels") if r["source"] == "model"],
    )
    assert (label["model_version"], label["pinned"], project.get()["models_current"]) == (
        6,
        2,
        True,
    )
    assert [row["probability"] for row in modelled] == [then[row["example"]] for row in modelled]
    project.post("models/unpin", label="a")
    project.catch_up()
    assert (
        project.get("models")["labels"][0]["versions"][0].items()
        >= {"version": 7, "answers": 8}.items()
    )
    assert project.refusal("models/rollback", label="a", version=99)[0] == 404


def test_a_slow_old_training_never_replaces_a_newer_model(operator):
    project = operator.running(plain(9))
    answer_some(project, 4)
    old, *_, newest = kept = models.versions(project.handle, 0)
    arrays, scores = (f(project.handle, 0, old) for f in (models.load_arrays, models.load_scores))
    assert not models.publish(project.handle, 0, old, arrays, scores)
    assert status.read(project.handle).training(0) == newest
    assert len(list(operator.store.blobs.folder.rglob("scores.npz"))) == len(kept)
    assert models.publish(project.handle, 0, replace(old, position=999), arrays, scores)


@pytest.mark.parametrize(("inline_bytes", "blobs"), [(10**6, 0), (10, 1)])
def test_a_stored_model_gives_its_stored_scores(operator, monkeypatch, inline_bytes, blobs):
    monkeypatch.setattr(models, "MAX_INLINE_BYTES", inline_bytes)
    project = operator.running(plain(9))
    answer_some(project, 2)
    snapshot = snapshots.take(project.handle)
    model = LabelModel.from_arrays(models.load_arrays(project.handle, 0, snapshot.trainings[0]))
    assert model.score(snapshot.collection.bags).parts == pytest.approx(snapshot.scores()[0].parts)
    assert len(list(operator.store.blobs.folder.rglob("model.npz"))) == blobs


def test_a_batch_of_events_is_aggregated_once(operator):
    project = operator.running(plain(2))
    answer_some(project, 1)
    position = verdicts.progress(project.handle).aggregated
    assert not verdicts.commit(project.handle, (position - 1, position), {}, [0], {})
    assert project.get()["models_current"]


def test_a_pairs_parts_go_one_after_another(operator):
    project = operator.running(plain(1, parts=3))
    first, second = project.join("first"), project.join("second")
    task = first.take()
    planning.plan(project.handle)
    assert second.next()["status"] == first.answer(task, "no")["status"] == "wait"
    project.catch_up()
    second.answer(second.take(), "yes")
    project.catch_up()
    assert first.next()["status"] == "finished"


def test_a_plan_drops_pairs_that_were_taken_while_it_was_made(operator):
    project = operator.running(plain(1, parts=9))
    stale = snapshots.take(project.handle)
    (planned,) = STRATEGIES["cmal"].select(stale.situation(), 5)
    project.join("first").take()
    assert plans.publish(
        stale, plans.Plan([plans.Entry(planned._replace(part=(planned.part + 1) % 9))], 5, True)
    )
    assert not plans.publish(stale, plans.Plan([plans.Entry(planned)], 5, True))
    assert project.join("second").next()["status"] == "wait"


def test_questions_keep_flowing_while_training_is_down(operator, monkeypatch):
    for name in ("MIN_DEPTH", "IDLE_DEPTH"):
        monkeypatch.setattr(planning, name, 1)
    project = operator.running(plain(40))
    answer_some(project, 30, without="train")
    assert (project.get()["answers"], project.get()["models_current"]) == (30, False)


def test_leases_alone_refill_the_queue(operator, monkeypatch):
    for name in ("MIN_DEPTH", "IDLE_DEPTH"):
        monkeypatch.setattr(planning, name, 4)
    project, taken = operator.running(plain(40)), set()
    for number in range(30):
        taken.add(question(project.join(f"w{number}").take()))
        project.catch_up()
    assert len(taken) == 30


def test_the_queue_stays_ready_for_a_rush_after_its_first_answer(operator, monkeypatch):
    monkeypatch.setattr(planning, "MIN_DEPTH", 1)
    monkeypatch.setattr(planning, "IDLE_DEPTH", 30)
    project = operator.running(plain(40))
    answer_some(project, 1, without="train")
    assert project.get()["queued"] >= 12


def test_training_that_keeps_failing_is_reported_until_it_works(operator, monkeypatch):
    project = operator.running(plain(9))
    answer_some(project, 2, without="train")
    with monkeypatch.context() as patch:
        patch.setattr(training, "train_label", lambda *args: 1 / 0)
        for _ in range(3):
            assert project.get()["training_error"] is None
            tasks.perform(project.handle, "train:0")
    assert "failing for 'a': ZeroDivisionError" in project.get()["training_error"]
    project.catch_up()
    assert project.get()["training_error"] is None


def test_a_duty_runs_in_one_place_at_a_time(operator):
    handle = operator.create().handle
    with duties.claim(handle, "plan") as first, duties.claim(handle, "plan") as second:
        assert (first, second, duties.announce(handle, "plan")) == (1, 0, False)
    assert [duties.announce(handle, "plan") for _ in range(2)] == [True, False]


@pytest.mark.parametrize("strategy", ["cmal", "random-examples"])
def test_a_few_answers_label_the_whole_collection(operator, strategy):
    examples = clusters(150)
    oracle, labels = Oracle(examples), [*TWO_LABELS, {"name": "never"}]
    project = operator.running(oracle.blind(), labels=labels, budget="3.00", strategy=strategy)
    before = oracle.mean_average_precision(project.export("labels"))
    project.work([project.join(f"w{n}") for n in range(20)], oracle.truthful)
    exported = project.export("labels")
    assert before < 0.5 < 0.95 < oracle.mean_average_precision(exported)
    assert {row["value"] for row in exported if row["label"] == "never"} == {"0"}
