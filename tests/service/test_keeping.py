"""Backups, restores and rebuilds."""

import io
import json
import random
import shutil
from pathlib import Path
from zipfile import ZipFile

import pytest

from pipeline.evaluation.oracle import Oracle
from pipeline.store import keys, models
from tests.media import collection, zipped
from tests.support import Project, clusters, money, plain
from workers import aggregation

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1.zip"
TWO_LABELS = [{"name": "a"}, {"name": "b"}]


def contents(project):
    """Every key, whatever the backup knows of, and every blob."""
    redis, found = project.operator.store.binary, {}
    readers = {
        b"hash": redis.hgetall,
        b"string": redis.get,
        b"set": redis.smembers,
        b"stream": redis.xrange,
        b"list": lambda key: redis.lrange(key, 0, -1),
        b"zset": lambda key: redis.zrange(key, 0, -1, withscores=True),
    }
    redis.hdel(project.handle.key("state"), "restored")
    for key in redis.scan_iter(keys.prefix(project.id) + "*"):
        if key.split(b":")[3] not in (b"fresh", b"queued"):
            found[key] = readers[redis.type(key)](key)
    folder = project.operator.store.blobs.folder
    return found | {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def move(project, backup):
    """Restore on the same server, emptied."""
    project.operator.store.redis.flushall()
    shutil.rmtree(project.operator.store.blobs.folder)
    return project.operator.send("POST", "/restore", data=backup)


def rewritten(backup, change):
    with ZipFile(io.BytesIO(backup)) as archive:
        return zipped(change({name: archive.read(name) for name in archive.namelist()}))


def test_a_project_moves_whole_and_its_workers_go_on(operator):
    files, _, labels, options = collection("image", 4)
    panel = {"reward": "1", "fee_percent": "10", "completion_code": "C", "open_link": True}
    project = operator.create(labels=labels, strategy="default", panel=panel)
    project.upload(zipped(files), "a.zip", **options)
    project.post("start")
    for worker in (project.join("zoë"), project.enter("p1")):
        for word in ("yes", "no", "skip"):
            held = worker.answer(worker.take(), word)["task"]
            project.catch_up()
    project.post("payouts")
    before, backup = contents(project), project.file("backup.zip")
    assert move(project, backup).json["id"] == project.id
    assert operator.send("POST", "/restore", data=backup).status_code == 200
    assert contents(project) == before
    assert worker.send("GET", held["image"].removeprefix("/api/v1")).status_code == 200
    assert worker.answer(held, "yes")["accepted"]
    assert project.join("new").take()
    assert operator.send("POST", "/restore", data=project.file("backup.zip")).status_code == 409


def test_a_model_pruned_during_the_backup_is_trained_again(operator):
    project = operator.running(clusters(20), labels=TWO_LABELS)
    before = project.export("labels")
    move(
        project,
        rewritten(
            project.file("backup.zip"),
            lambda f: {n: c for n, c in f.items() if "models/0" not in n},
        ),
    )
    project.catch_up()
    assert [each.version for each in models.versions(project.handle, 0)] == [2]
    assert project.export("labels") == before


@pytest.mark.parametrize(
    ("message", "spoil"),
    [
        ("not a whole Partwise backup", lambda backup: backup[:-100]),
        ("not a whole Partwise backup", lambda backup: zipped({"a.csv": "id,text"})),
        (
            "format 2",
            lambda b: rewritten(
                b, lambda f: f | {"backup.json": f["backup.json"].replace(b":1,", b":2,")}
            ),
        ),
        ("didn't write", lambda b: rewritten(b, lambda f: f | {"blobs/../../../x": b""})),
        (
            "not a whole Partwise backup",
            lambda b: rewritten(b, lambda f: f | {"keys.jsonl": b'{"key": "nope"}'}),
        ),
    ],
)
def test_a_bad_or_newer_backup_is_refused(operator, message, spoil):
    project = operator.running(plain(2))
    reply = move(project, spoil(project.file("backup.zip")))
    assert (reply.status_code, message in reply.json["error"]) == (400, True), reply.json
    assert operator.get("/projects") == {"projects": []}


def test_a_backup_of_format_1_opens_whole(operator):
    """Later releases must pass this. Its texts are model-written, and its crowd simulated."""
    restored = operator.send("POST", "/restore", data=FORMAT_1.read_bytes()).json
    project, expected = (
        Project(operator, restored["id"], restored["invite"]),
        json.loads(FORMAT_1.with_suffix(".json").read_text()),
    )
    project.catch_up()

    def verdicts():
        return [[*pair, *verdict] for pair, verdict in project.verdicts().items()]

    assert (list(money(project)), verdicts()) == (expected["money"], expected["verdicts"])
    assert len(project.export("answers")) == expected["money"][0]
    assert project.file("payouts/1/prolific.csv").decode() == expected["bonuses"]
    assert project.file("export/model.npz")
    project.post("rebuild")
    project.catch_up()
    assert verdicts() == expected["verdicts"]
    project.post("start")
    worker = project.join("ada")
    assert worker.answer(worker.take(), "no")["accepted"]


@pytest.mark.parametrize(
    "rule",
    [
        {"strategy": "default", "audit_share": 0.2},
        {"strategy": "cmal", "overlap": 2},
        {"strategy": "sgal-corr"},
        {"strategy": "miml-al"},
    ],
    ids=lambda rule: rule["strategy"],
)
def test_a_rebuild_gives_the_same_verdicts_from_the_events_alone(operator, monkeypatch, rule):
    oracle, rng = Oracle(clusters(40)), random.Random(0)
    project = operator.running(oracle.blind(), labels=TWO_LABELS, budget="1.50", **rule)

    def say(task):
        noise = rng.choices([None, "skip", "no"], [8, 1, task["kind"] == "part"])[0]
        return noise or oracle.body(task)

    with monkeypatch.context() as patch:
        patch.setattr(aggregation, "EVENTS_AT_ONCE", 3)
        project.work([project.join(f"w{n}") for n in range(8)], say)
    project.post("workers/ban", worker="w0")
    project.post("verdicts", example="x0", part=0, label="a", answer="yes")
    project.catch_up()
    handle, redis = project.handle, operator.store.redis
    derived = [
        handle.key("tallies"),
        *(handle.key("verdicts", each) for each in (0, 1, "all", "audit")),
    ]

    def outcome():
        return (
            project.verdicts(),
            redis.hget(handle.key("state"), "crowd"),
            [redis.hgetall(key) for key in derived],
        )

    before = outcome()
    redis.delete(*derived, handle.key("skills"))
    redis.hset(handle.key("verdicts", 0), 119, "ruled yes")
    project.post("rebuild")
    project.catch_up()
    assert outcome() == before
    assert len(before[0]) > 5
