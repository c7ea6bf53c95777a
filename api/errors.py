"""Every error as `{"error": "cause and remedy"}`, or as a page where a page was asked for."""

from flask import Flask, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from pipeline.errors import AccessError, ConflictError, NotFoundError, PartwiseError, RateError
from pipeline.store.connection import StoreError

CODES = {AccessError: 401, NotFoundError: 404, ConflictError: 409, RateError: 429}
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "60"}}


def register(app: Flask) -> None:
    @app.errorhandler(PartwiseError)
    def refusal(error: PartwiseError) -> ResponseReturnValue:
        code = CODES.get(type(error), 400)
        return _reply(str(error), code, HEADERS.get(code, {}))

    @app.errorhandler(StoreError)
    @app.errorhandler(OSError)
    def unavailable(error: Exception) -> ResponseReturnValue:
        app.logger.warning("Storage failed: %r", error)
        return _reply("Storage is unavailable. Try again shortly.", 503, {"Retry-After": "1"})

    @app.errorhandler(HTTPException)
    def http(error: HTTPException) -> ResponseReturnValue:
        headers = {}
        if isinstance(error, MethodNotAllowed):
            headers["Allow"] = ", ".join(error.valid_methods or ())
        return _reply(error.description or error.name, error.code or 500, headers)


def _reply(message: str, code: int, headers: dict[str, str]) -> ResponseReturnValue:
    if request.path.startswith(("/api/", "/healthz", "/readyz", "/metrics", "/sign-in")):
        return {"error": message}, code, headers
    return render_template("error.html", message=message), code, headers
