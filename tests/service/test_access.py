import re
from types import SimpleNamespace

import pytest
from werkzeug.datastructures import Authorization

from api.app import create_app
from api.dashboard import TABS
from api.openapi import description
from api.routes import ROUTES
from pipeline.errors import InputError
from pipeline.store import keys, rates
from tests.media import image
from tests.support import SPEC, TOKEN, Api, money, plain


def addresses(project, audience, task="x"):
    """Each route for this audience, with every choice in its path."""
    known = {"project_id": project.id, "task_id": task, "job_id": f"{project.id}-1"}
    for path, methods in description()["paths"].items():
        for method, operation in methods.items():
            if operation["security"] == [{audience: []}]:
                yield method.upper(), re.sub(r"{(\w+)}", lambda m: known.get(m[1], "0"), path)


def test_every_route_is_declared_with_its_audience(operator):
    under_api = {r.endpoint for r in operator.app.url_map.iter_rules() if r.rule.startswith("/api")}
    assert under_api == set(ROUTES)
    assert {r.path for r in ROUTES.values() if not r.audience} == {
        "/join",
        "/shifts",
        "/openapi.json",
    }


def test_every_operator_route_refuses_workers_and_strangers(operator):
    project, other = operator.running(plain(1)), operator.running(plain(1))
    routes = list(addresses(project, "operator"))
    assert len(routes) > 50
    for token in ("", "é", project.join("w").token, other.join("w").token, project.invite):
        for method, path in routes:
            reply = Api(operator.app, token).send(method, path, json={})
            assert (reply.status_code, list(reply.json)) == (401, ["error"]), path
        assert (
            operator.app.test_client()
            .get("/metrics", auth=Authorization("bearer", token=token))
            .status_code
            == 401
        )
    assert all(operator.send(*route, json={}).status_code != 401 for route in routes)


def test_every_page_shows_a_stranger_only_the_sign_in_form(operator):
    project = operator.running(plain(1), name="Hidden")
    for path in ("/", "/new", *(f"/projects/{project.id}/{tab}" for tab in TABS)):
        page = operator.app.test_client().get(path, follow_redirects=True)
        assert ("Sign in" in page.text, "Hidden" in page.text) == (True, False)
        assert "default-src 'self'" in page.headers["Content-Security-Policy"]


def test_a_task_and_its_media_are_its_workers_alone(operator):
    project, other = operator.create(), operator.running(plain(2))
    project.upload(image(), "a.png", tiles=2)
    project.post("start")
    project.catch_up()
    task = (ada := project.join("ada")).take()
    own = task["image"].removeprefix("/api/v1")
    assert ada.send("GET", own).mimetype == "image/jpeg"
    assert (
        ada.send("GET", own.replace(f"/{task['part']}/", f"/{(task['part'] + 1) % 4}/")).status_code
        == 404
    )
    routes = [
        ("GET", own),
        *(r for r in addresses(project, "worker", task["id"]) if "next" not in r[1]),
    ]
    for who, code in [
        (project.join("bo"), 404),
        (other.join("ada"), 404),
        (operator, 401),
        (Api(operator.app), 401),
    ]:
        assert {who.send(*route, json={"answer": "yes"}).status_code for route in routes} == {code}
    assert money(project)[0] == money(other)[0] == 0


def test_an_invite_and_a_token_can_be_revoked(operator):
    project = operator.running(plain(3))
    ada, bo = project.join("ada"), project.join("bo")
    ada.answer(ada.take(), "yes")
    renewed = [project.post("invite", invite=project.invite)["invite"] for _ in range(2)]
    assert renewed[0] == renewed[1] != project.invite
    joining = {"worker": "ada", "secret": "s3cret"}
    assert operator.refusal("/join", invite=project.invite, **joining)[0] == 404
    project.post("workers/revoke", worker="ada")
    assert (
        ada.refusal("/tasks/next")[0]
        == operator.refusal("/join", invite=renewed[0], **joining)[0]
        == 401
    )
    assert money(project) == (1, "0.01", "0.00")
    assert bo.take()


def test_joins_and_wrong_sign_ins_are_limited_by_address(operator, monkeypatch):
    monkeypatch.setattr(rates, "time", SimpleNamespace(time=lambda: 0))
    operator.store.settings.joins_per_minute = 2
    body, browser = (
        {"invite": operator.create().invite, "worker": "w", "secret": "s"},
        operator.app.test_client(),
    )
    assert [operator.send("POST", "/join", json=body).status_code for _ in range(3)] == [
        200,
        200,
        429,
    ]
    assert (
        operator.send(
            "POST", "/join", json=body, environ_base={"REMOTE_ADDR": "127.0.0.2"}
        ).status_code
        == 200
    )
    tries = [
        browser.post("/sign-in", headers={"Authorization": f"Bearer {token}"})
        for token in ["no"] * 10 + [TOKEN]
    ]
    assert [reply.status_code for reply in tries] == [401] * 10 + [429]


def test_worker_routes_need_a_workers_token(operator):
    project = operator.running(plain(1))
    for token in ("", TOKEN, project.invite, f"{project.id}.guess", "p000000000000.guess"):
        assert Api(operator.app, token).send("POST", "/tasks/next").status_code == 401


def test_knowing_a_workers_name_is_not_enough(operator):
    project = operator.running(plain(1))
    worker = project.join("ada", secret="hers")
    for name in ("ada", " ada "):
        body = {"invite": project.invite, "worker": name, "secret": "a guess"}
        assert Api(operator.app).send("POST", "/join", json=body).status_code == 409
    assert project.join("ada", secret="hers").token == worker.token


def test_joining_needs_the_invite(operator):
    body = {"invite": operator.create().id, "worker": "ada", "secret": "s"}
    assert Api(operator.app).send("POST", "/join", json=body).status_code == 404


def test_no_token_or_secret_is_stored(operator):
    worker = operator.running(plain(1)).join("ada", secret="a-very-own-secret")
    redis = operator.store.binary
    hashes = b"".join(repr(redis.hgetall(k)).encode() for k in redis.scan_iter(_type="hash"))
    assert b"ada" in hashes
    for secret in (TOKEN, "a-very-own-secret", worker.token.partition(".")[2]):
        assert secret.encode() not in hashes


def test_there_is_no_default_operator_token(server_settings):
    with pytest.raises(InputError, match="PARTWISE_OPERATOR_TOKEN"):
        create_app(server_settings.model_copy(update={"operator_token": None}))


def test_a_session_reads_but_changes_nothing_without_its_csrf_token(operator):
    project, browser = operator.running(plain(1)), operator.app.test_client()
    page, pause = f"/projects/{project.id}", f"/api/v1/projects/{project.id}/pause"
    assert project.invite not in browser.get(page).text
    assert browser.get(page, headers={"X-Refresh": "1"}).status_code == 401
    assert browser.post("/sign-in", headers={"Authorization": "Bearer no"}).status_code == 401
    browser.post("/sign-in", headers={"Authorization": f"Bearer {TOKEN}"})
    assert project.invite in browser.get(page).text
    assert browser.post(pause).status_code == 401
    with browser.session_transaction() as session:
        proof = {"X-CSRF-Token": session["csrf"]}
    assert browser.post(pause, headers=proof).json["status"] == "paused"
    browser.post("/sign-out", headers=proof)
    assert project.invite not in browser.get(page).text


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"budget": "-1"}, "budget"),
        ({"budget": "NaN"}, "budget"),
        ({"budget": "1e99"}, "budget"),
        ({"pay_per_answer": "0.0000001"}, "pay_per_answer"),
        ({"labels": []}, "labels"),
        ({"labels": [{"name": "A"}, {"name": " a"}]}, "named twice"),
        ({"labels": [{"name": "a\nb"}]}, "labels[0].name"),
        ({"strategy": "magic"}, "random-examples"),
        ({"labels": [{"name": str(n)} for n in range(1001)]}, "at most 1000"),
        ({"overlap": 0}, "overlap"),
        ({"overlap": True}, "overlap"),
        ({"overlop": 3}, "overlop"),
    ],
)
def test_a_bad_project_is_refused_with_its_cause(operator, change, named):
    reply = operator.send("POST", "/projects", json={**SPEC, **change})
    assert (reply.status_code, named in reply.json["error"]) == (400, True)
    assert operator.get("/projects") == {"projects": []}


@pytest.mark.parametrize(
    ("method", "path", "body", "code"),
    [
        ("POST", "/projects", b"{oops", 400),
        ("POST", "/projects", b"[]", 400),
        ("POST", "/projects", b"[" * 100_000, 400),
        ("POST", "/join", b'{"invite": "\\ud800"}', 400),
        ("POST", "/join", b" " * 9_000_000, 413),
        ("GET", "/projects/p000000000000", None, 404),
        ("GET", "/projects/*", None, 404),
        ("GET", "/jobs/nope", None, 404),
        ("GET", "/nowhere", None, 404),
        ("DELETE", "/projects", None, 405),
    ],
    ids=lambda value: str(value)[:20],
)
def test_errors_are_json(operator, method, path, body, code):
    reply = operator.send(method, path, data=body)
    assert (reply.status_code, list(reply.json)) == (code, ["error"])


def test_an_idempotency_key_creates_one_project(operator):
    spec, key = {k: v for k, v in SPEC.items() if k != "seed"}, {"Idempotency-Key": "k"}
    ids = {operator.send("POST", "/projects", key, json=spec).json["id"] for _ in range(2)}
    assert ids == {project["id"] for project in operator.get("/projects")["projects"]}
    assert len(ids) == 1
    assert operator.send("POST", "/projects", key, json={**spec, "budget": "1"}).status_code == 409


def test_without_redis_the_reply_is_503(server_settings, tmp_path):
    app = create_app(server_settings.model_copy(update={"redis_url": f"unix://{tmp_path}/none"}))
    assert app.test_client().get("/healthz").status_code == 503
    assert Api(app, "p000000000000.x").send("POST", "/tasks/next").status_code == 503


def test_data_from_a_newer_format_is_refused(operator):
    assert "without `appendfsync always`, paid answers can be lost" in operator.store.check()[0]
    operator.store.redis.config_set("appendfsync", "always")
    assert operator.store.check() == []
    operator.store.redis.config_set("appendfsync", "no")
    operator.store.redis.set(keys.FORMAT, 2)
    with pytest.raises(InputError, match="format 2"):
        operator.store.check()
