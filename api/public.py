"""Routes that need no token: the checks, the API's description, and becoming a worker."""

from typing import Annotated, Any

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, Field

from api import auth, openapi, shapes
from api.context import services
from api.routes import Routes
from pipeline.errors import ConflictError
from pipeline.store import desk, projects, revisions
from pipeline.validation import Name

blueprint, routes = Blueprint("public", __name__), Routes("joining", audience=None)
#: It goes into the platform's bonus file as it is, so it can hold no comma and no formula.
PanelId = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.@-]*$", max_length=200)]


class Joining(BaseModel):
    invite: str = Field(max_length=200)
    worker: Name
    secret: str = Field(min_length=1, max_length=1000)


class Entering(BaseModel):
    invite: str = Field(max_length=200)
    participant: PanelId
    study: str = Field(default="", max_length=200)
    session: str = Field(default="", max_length=200)


@routes.post("/join", shapes.Token)
def join(body: Joining) -> shapes.Token:
    """Become a worker. Joining again under that name needs the same secret."""
    auth.count_join()
    project = projects.find_by_invite(services().store, body.invite)
    return {"token": desk.join(project, body.worker, body.secret)}


@routes.post("/shifts", shapes.Token)
def enter(body: Entering) -> shapes.Token:
    """Start a panel participant's shift, or return to it."""
    auth.count_join()
    project = projects.find_by_invite(services().store, body.invite)
    spec, collection = projects.spec_of(project), revisions.latest(project)
    if spec.panel is None:
        raise ConflictError("This project takes no panel. Join it by its plain link.")
    dearest = spec.tariff.of_part(collection.characters[1] if collection else 0)
    return {"token": desk.enter(project, body.participant, body.study, body.session, dearest)}


@routes.get("/openapi.json", ("application/json",))
def describe() -> dict[str, Any]:
    """This description."""
    return openapi.description()


@blueprint.get("/healthz")
def health() -> ResponseReturnValue:
    services().store.redis.ping()
    return {"status": "ok"}


@blueprint.get("/readyz")
def readiness() -> ResponseReturnValue:
    """An answer could be stored, and a task's part read."""
    services().store.probe()
    return {"status": "ok"}


@blueprint.get("/work/<invite>")
def work(invite: str) -> ResponseReturnValue:
    project = projects.find_by_invite(services().store, invite)
    return render_template(
        "work.html", spec=projects.spec_of(project), invite=invite, project=project.id
    )
