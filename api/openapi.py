"""The OpenAPI description, made from the routes' declarations."""

import re
from collections.abc import Iterator
from functools import cache
from importlib.metadata import version
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import JsonSchemaMode

from api import shapes
from api.routes import PREFIX, ROUTES, Route

CHOICE, ARGUMENT = re.compile(r"<any\((.+?)\):\w+>"), re.compile(r"<(?:(int):)?(\w+)>")
FILE = {"schema": {"type": "string", "format": "binary"}}
#: These take an Idempotency-Key.
KEYED = ("create_project", "create_payout")
Schemas = dict[tuple[Any, JsonSchemaMode], dict[str, Any]]


@cache
def description() -> dict[str, Any]:
    models = {shapes.Error} | {
        model
        for route in ROUTES.values()
        for model in (route.reply, route.needs.get("body"))
        if isinstance(model, type)
    }
    mode: JsonSchemaMode = "validation"
    adapters = [(model, mode, TypeAdapter[Any](model)) for model in sorted(models, key=str)]
    schemas, shared = TypeAdapter.json_schemas(
        adapters, ref_template="#/components/schemas/{model}"
    )
    paths: dict[str, dict[str, Any]] = {}
    for route in ROUTES.values():
        for path, choice in _paths(route.path):
            operation = _operation(route, path, choice, schemas)
            paths.setdefault(ARGUMENT.sub(r"{\2}", path), {})[route.method.lower()] = operation
    bearer = {"type": "http", "scheme": "bearer"}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Partwise", "version": version("partwise")},
        "servers": [{"url": PREFIX}],
        "paths": paths,
        "components": {
            "schemas": shared["$defs"],
            "securitySchemes": {"operator": bearer, "worker": bearer},
        },
    }


def _paths(path: str) -> Iterator[tuple[str, str]]:
    """One for each choice that it allows, with that choice."""
    found = CHOICE.search(path)
    for choice in re.findall(r"[\w.-]+", found[1]) if found else [""]:
        yield CHOICE.sub(choice, path), choice


def _operation(route: Route, path: str, choice: str, schemas: Schemas) -> dict[str, Any]:
    def as_json(model: type) -> dict[str, Any]:
        return {"application/json": {"schema": schemas[model, "validation"]}}

    name, reply = route.view.__name__, route.reply
    content = as_json(reply) if isinstance(reply, type) else {kind: {} for kind in reply}
    operation = {
        "operationId": re.sub(r"\W", "_", f"{name}_{choice}" if choice else name),
        "summary": " ".join((route.view.__doc__ or "").split()),
        "tags": [route.endpoint.partition(".")[0]],
        "security": [{route.audience: []}] if route.audience else [],
        "parameters": list(_parameters(route, path)),
        "responses": {
            "200": {"description": "Done", "content": content},
            "default": {"description": "Refused", "content": as_json(shapes.Error)},
        },
    }
    if "body" in route.needs or "upload" in route.needs:
        sent = (
            {"application/octet-stream": FILE}
            if "upload" in route.needs
            else as_json(route.needs["body"])
        )
        operation["requestBody"] = {"required": True, "content": sent}
    return operation


def _parameters(route: Route, path: str) -> Iterator[dict[str, Any]]:
    for number, name in ARGUMENT.findall(path):
        schema = {"type": "integer", "minimum": 0} if number else {"type": "string"}
        yield {"name": name, "in": "path", "required": True, "schema": schema}
    query = route.needs["query"].model_json_schema() if "query" in route.needs else {}
    for name, schema in query.get("properties", {}).items():
        # A query can't say null: it leaves the name out.
        schema = schema["anyOf"][0] if "anyOf" in schema else schema
        yield {
            "name": name,
            "in": "query",
            "required": name in query.get("required", ()),
            "schema": schema,
        }
    if route.view.__name__ in KEYED:
        yield {"name": "Idempotency-Key", "in": "header", "schema": {"type": "string"}}
