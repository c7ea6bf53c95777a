"""Declaring a JSON route once, for Flask and for the OpenAPI description.

A view's parameters say what it needs: `project`, a `body` or a `query` of its annotated model, and
an `upload`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import IO, Any, NamedTuple, TypeVar, get_type_hints

from flask import Blueprint, Response, request
from pydantic import BaseModel
from pydantic_core import to_json
from werkzeug.exceptions import LengthRequired, RequestEntityTooLarge

from api.context import body, find_project, services
from pipeline.errors import InputError
from pipeline.validation import validate

PREFIX = "/api/v1"
View = TypeVar("View", bound=Callable[..., Any])


class Upload(NamedTuple):
    stream: IO[bytes]
    size: int

    def read(self) -> bytes:
        if len(content := self.stream.read()) != self.size:
            raise InputError("The upload was cut short. Send the file again.")
        return content


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    view: Callable[..., Any]
    #: A shape; or, for a file, its possible media types.
    reply: type | tuple[str, ...]
    #: Whose token it needs: "operator", "worker" or None.
    audience: str | None
    endpoint: str

    @property
    def needs(self) -> dict[str, Any]:
        return get_type_hints(self.view)


#: By Flask's name for each.
ROUTES: dict[str, Route] = {}


class Routes:
    def __init__(self, name: str, audience: str | None = "operator") -> None:
        self.blueprint, self.audience = Blueprint(name, __name__, url_prefix=PREFIX), audience

    def get(self, path: str, reply: type | tuple[str, ...]) -> Callable[[View], View]:
        return self._declare("GET", path, reply)

    def post(self, path: str, reply: type | tuple[str, ...]) -> Callable[[View], View]:
        return self._declare("POST", path, reply)

    def _declare(
        self, method: str, path: str, reply: type | tuple[str, ...]
    ) -> Callable[[View], View]:
        def register(view: View) -> View:
            endpoint = f"{self.blueprint.name}.{view.__name__}"
            route = ROUTES[endpoint] = Route(method, path, view, reply, self.audience, endpoint)
            self.blueprint.add_url_rule(path, None, _supplied(view, route.needs), methods=[method])
            return view

        return register


def _supplied(view: Callable[..., Any], needs: dict[str, type[BaseModel]]) -> Callable[..., Any]:
    @wraps(view)
    def run(**arguments: Any) -> Any:
        if "project" in needs:
            arguments["project"] = find_project(arguments.pop("project_id"))
        if "query" in needs:
            arguments["query"] = validate(needs["query"], request.args.to_dict())
        if "body" in needs:
            arguments["body"] = body(needs["body"])
        if "upload" in needs:
            arguments["upload"] = _upload()
        reply = view(**arguments)
        # pydantic's encoder takes a fifth of the time of Flask's.
        return (
            Response(to_json(reply), content_type="application/json")
            if isinstance(reply, dict)
            else reply
        )

    return run


def _upload() -> Upload:
    # A backup holds features too, and is never read into memory.
    setting = "max_unpacked_mb" if request.endpoint == "keeping.restore" else "max_upload_mb"
    limit = getattr(services().store.settings, setting)
    if request.mimetype == "multipart/form-data":
        raise InputError("Send the file's bytes as the body (curl --data-binary), not as a form.")
    if request.content_length is None:
        # Without it, an upload that broke off would look like a shorter file.
        raise LengthRequired("Send the file with a Content-Length header, not in chunks.")
    if request.content_length > limit << 20:
        advice = f"The file is over {limit} MB. Split it, or raise PARTWISE_{setting.upper()}."
        raise RequestEntityTooLarge(advice)
    request.max_content_length = limit << 20
    return Upload(request.stream, request.content_length)


def download(content: Any, name: str, mimetype: str) -> Response:
    """`name` is ours, never a user's."""
    attachment = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, mimetype=mimetype, headers=attachment)
