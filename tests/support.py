"""Helpers that drive the app as its users do."""

import csv
import io
import json
import time
from dataclasses import dataclass
from functools import cache

import numpy as np
from flask import Flask
from pydantic import TypeAdapter

from api.routes import ROUTES
from pipeline.bags import Bags, Layout
from pipeline.data.batches import read_batch
from pipeline.data.features import example_features, graph_features
from pipeline.data.research.dataset import Dataset
from pipeline.evaluation.experiment import build_graph
from pipeline.evaluation.protocols import PROTOCOLS, Split
from pipeline.evaluation.simulation import Rules, Simulation
from pipeline.knowledge import Knowledge
from pipeline.project import ImportOptions, ProjectSpec
from pipeline.settings import Settings
from pipeline.store import status
from pipeline.store.connection import StoreError
from pipeline.strategies import STRATEGIES
from workers import tasks

TOKEN = "operator-token-for-tests"
SPEC = {
    "name": "Test",
    "labels": [{"name": "a", "description": "About a."}],
    "budget": "100.00",
    "pay_per_answer": "0.01",
    "seed": 0,
    # It asks in an order, and settles by a rule, that a test can follow.
    "strategy": "cmal",
}


def until(check, seconds=90):
    """The first true result. The limit only keeps a broken run from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


def responds(store):
    try:
        return store.redis.ping()
    except StoreError:
        return False


def jsonl(examples):
    return "\n".join(map(json.dumps, examples)).encode()


def rows(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def read(content, filename, spec=None, **options):
    """A file as an import reads it."""
    content = content.encode() if isinstance(content, str) else content
    spec, chosen = spec or ProjectSpec(**SPEC), ImportOptions(filename=filename, **options)
    return read_batch(content, chosen, spec, None, Settings(max_unpacked_mb=2), lambda *_: "kept")


def plain(count, parts=1):
    """Examples with given features, and no labels."""
    return [
        {"id": f"x{i}", "parts": [{"features": [i, k], "text": f"{i}.{k}"} for k in range(parts)]}
        for i in range(count)
    ]


def clusters(count, names="ab", seed=0):
    """Labelled examples of three parts. Each label is a cluster, and so is "no label"."""
    rng = np.random.default_rng(seed)

    def part():
        kind = int(rng.integers(3 * len(names)))
        centre = 5 * np.eye(len(names) + 1)[min(kind, len(names))]
        point = centre + rng.normal(size=len(centre))
        return {"features": point.tolist(), "labels": list(names[kind : kind + 1])}

    return [{"id": f"x{i}", "parts": [part() for _ in range(3)]} for i in range(count)]


def bags_of(examples, names):
    """The engine's view of labelled examples, and each part's true verdicts."""
    parts = [part for example in examples for part in example["parts"]]
    layout = Layout(np.cumsum([0, *(len(example["parts"]) for example in examples)]))
    features = np.array([part["features"] for part in parts], dtype=np.float32)
    truth = np.int8([[1 if name in part["labels"] else -1 for name in names] for part in parts])
    return Bags(layout, features, example_features(layout, features)), truth


def simulation(name, examples, names, checkpoints, seed=0, protocol="cold", **rules):
    bags, truth = bags_of(examples, names)
    dataset = Dataset(names, bags.layout, bags.parts, bags.layout.any(truth > 0), truth > 0)
    strategy, graph = STRATEGIES[name], None
    if strategy.learner == "ensemble":
        dataset = dataset.viewed()
    if strategy.learner == "graph":
        graph = build_graph(graph_features(bags.examples, None), 1, None, lambda *_: None)
    split = Split.draw(dataset, bags.examples, graph, PROTOCOLS[protocol], seed)
    rules = Rules(PROTOCOLS[protocol], checkpoints, **rules)
    predictor = "graph" if graph else "default" if dataset.view else "combined"
    return Simulation(split, strategy, predictor, rules, seed)


def knowledge_of(sizes, parts):
    """With `parts` as the crowd's verdicts: a row a part, a column a label."""
    parts = np.array(parts, dtype=np.int8)
    nothing = np.zeros_like(parts)
    knowledge = Knowledge.from_given(Layout(np.cumsum([0, *sizes])), nothing, nothing[: len(sizes)])
    knowledge.parts[:], knowledge.asked[:] = parts, parts != 0
    return knowledge


@dataclass
class Api:
    app: Flask
    token: str = ""

    @property
    def store(self):
        return self.app.extensions["partwise"].store

    def send(self, method, path, headers=(), **request):
        bearer = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        reply = self.app.test_client().open(
            f"/api/v1{path}", method=method, headers={**bearer, **dict(headers)}, **request
        )
        if reply.status_code == 200:
            endpoint, _ = self.app.url_map.bind("").match(reply.request.path, method)
            if isinstance(shape := ROUTES[endpoint].reply, type):
                _adapter(shape).validate_json(reply.data, strict=True, extra="forbid")
        return reply

    def refusal(self, path, **body):
        reply = self.send("POST", path, json=body)
        return reply.status_code, reply.json["error"]

    def get(self, path):
        return _ok(self.send("GET", path))

    def post(self, path, **body):
        return _ok(self.send("POST", path, json=body))

    def create(self, **spec):
        return Project(self, **_pick(self.post("/projects", **{**SPEC, **spec}), "id", "invite"))

    def running(self, examples, **spec):
        project = self.create(**spec)
        # The salt decides who gets gold, and when.
        project.handle.redis.hset(project.handle.key("state"), "salt", "seeded")
        assert (job := project.upload(jsonl(examples)))["state"] == "done", job
        project.post("start")
        project.catch_up()
        return project


@dataclass
class Project:
    operator: Api
    id: str
    invite: str

    @property
    def handle(self):
        return self.operator.store.project(self.id)

    def get(self, path=""):
        return self.operator.get(f"/projects/{self.id}{path and '/'}{path}")

    def post(self, path, **body):
        return self.operator.post(f"/projects/{self.id}/{path}", **body)

    def refusal(self, path, **body):
        return self.operator.refusal(f"/projects/{self.id}/{path}", **body)

    def file(self, path):
        reply = self.operator.send("GET", f"/projects/{self.id}/{path}")
        assert reply.status_code == 200, reply.text
        return reply.data

    def send_file(self, route, content, filename, **options):
        query = {"filename": filename, **options}
        return self.operator.send(
            "POST", f"/projects/{self.id}/{route}", query_string=query, data=content
        )

    def enter(self, name, session="s1"):
        body = {"invite": self.invite, "participant": name, "session": session}
        return Worker(self.operator.app, Api(self.operator.app).post("/shifts", **body)["token"])

    def submit(self, content, filename="examples.jsonl", **options):
        return self.send_file("examples", content, filename, **options)

    def upload(self, content, filename="examples.jsonl", **options):
        job = _ok(self.submit(content, filename, **options))["job"]
        self.catch_up()
        return self.operator.get(f"/jobs/{job}")

    def export(self, name, query=""):
        return rows(self.operator.send("GET", f"/projects/{self.id}/export/{name}.csv{query}").text)

    def verdicts(self):
        """The settled pairs of labels.csv."""
        settled = (row for row in self.export("labels") if row["source"] != "model")
        return {(r["example"], r["label"]): (int(r["value"]), r["source"]) for r in settled}

    def catch_up(self, without=None):
        """Do here what Celery would do."""
        tasks.perform(self.handle, "aggregate")
        for _ in range(20):
            due = [d for d in status.read(self.handle).due() if d.partition(":")[0] != without]
            if not due:
                return
            for duty in due:
                tasks.perform(self.handle, duty)
        raise AssertionError(f"still due: {due}; {status.read(self.handle).errors}")

    def join(self, name, secret="s3cret"):
        body = {"invite": self.invite, "worker": name, "secret": secret}
        return Worker(self.operator.app, Api(self.operator.app).post("/join", **body)["token"])

    def change(self, key, field, **values):
        """Edit a stored record, to stage what would take time."""
        redis, key = self.handle.redis, self.handle.key(key)
        redis.hset(key, field, json.dumps(json.loads(redis.hget(key, field)) | values))

    def expire(self, task):
        """As if the lease's time had passed."""
        handle, number = self.handle, task["id"].rpartition("-")[2]
        record = json.loads(handle.redis.hget(handle.key("tasks"), number))
        if "expires" in record:
            handle.redis.hset(handle.key("tasks"), number, json.dumps({**record, "expires": 1}))
            handle.redis.zadd(handle.key("leases"), {number: 1})

    def work(self, workers, say):
        """Let the workers answer until all have finished. Returns (worker, task) in order."""
        done, active = [], list(workers)
        for _ in range(2000):
            for worker in list(active):
                reply = worker.next()
                if reply["task"]:
                    worker.answer(reply["task"], say(reply["task"]))
                    done.append((worker, reply["task"]))
                elif reply["status"] == "finished":
                    active.remove(worker)
            self.catch_up()
            if not active:
                return done
        raise AssertionError("the workers never finished")


class Worker(Api):
    def next(self):
        return self.post("/tasks/next")

    def take(self):
        reply = self.next()
        assert reply["task"], reply
        return reply["task"]

    def answer(self, task, answer):
        body = answer if isinstance(answer, dict) else {"answer": answer}
        return self.post(f"/tasks/{task['id']}/answer", **body)

    def undo(self, task):
        return self.post(f"/tasks/{task['id']}/undo")


def question(task):
    return task["example"], task["part"], task["label"]


def money(project):
    return tuple(_pick(project.get(), "answers", "spent", "reserved").values())


#: Every reply in every test is checked against the shape that the OpenAPI description gives it.
_adapter = cache(TypeAdapter)


def _pick(record, *names):
    return {name: record[name] for name in names}


def _ok(response):
    assert response.status_code == 200, response.text
    return response.json
