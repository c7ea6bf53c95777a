"""The Flask app factory."""

import hashlib
import hmac
from collections.abc import Iterable
from typing import Any, cast
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, Request, request
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface
from werkzeug.middleware.proxy_fix import ProxyFix

from api import auth, dashboard, errors, metrics, public, worker_api
from api.context import Services
from api.operator_api import crowd, data, keeping, pay, projects, results, review
from pipeline.settings import Settings
from pipeline.store.connection import Store
from workers.app import create_celery

#: Uploads raise this for themselves.
MAX_JSON_BYTES = 8 * 1024 * 1024
CONTENT_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)
PROTECTION = [
    ("Content-Security-Policy", CONTENT_POLICY),
    ("X-Content-Type-Options", "nosniff"),
    ("Referrer-Policy", "no-referrer"),
]
NOT_CACHED = [("Cache-Control", "no-store")]


class Sessions(SecureCookieSessionInterface):
    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure

    def open_session(self, app: Flask, request: Request) -> SecureCookieSession | None:
        """Workers send no cookie, and shouldn't pay for setting up its signature."""
        has_cookie = "HTTP_COOKIE" in request.environ
        return super().open_session(app, request) if has_cookie else self.session_class()


def create_app(settings: Settings) -> Flask:
    token = settings.require("operator_token")
    # Derived from the token, so that there is one secret, and changing it ends every session.
    key = hmac.digest(token.encode(), b"session", "sha256")
    app = Flask(__name__)
    app.config.update(
        SECRET_KEY=key,
        # Browsers share cookies among a host's ports, where other servers may run.
        SESSION_COOKIE_NAME=f"partwise_{hashlib.sha256(key).hexdigest()[:4]}",
        SESSION_COOKIE_SAMESITE="Lax",
        MAX_CONTENT_LENGTH=MAX_JSON_BYTES,
    )
    app.extensions["partwise"] = Services(Store(settings), create_celery(settings))
    app.session_interface = Sessions()
    for module in (projects, data, crowd, review, pay, results, keeping):
        app.register_blueprint(module.routes.blueprint)
        app.before_request_funcs[module.routes.blueprint.name] = [auth.require_operator]
    for routes in (worker_api.routes, public.routes):
        app.register_blueprint(routes.blueprint)
    for blueprint in (dashboard.blueprint, public.blueprint, metrics.blueprint):
        app.register_blueprint(blueprint)
    served = _protected(app.wsgi_app)
    if hops := settings.proxies:
        served = ProxyFix(served, x_for=hops, x_proto=hops, x_host=hops)
    app.wsgi_app = served  # type: ignore[method-assign, assignment]
    errors.register(app)
    return app


def _protected(application: WSGIApplication) -> WSGIApplication:
    """Adds the headers below Flask, which would check each of them on every request."""

    def run(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        def start(status: str, headers: list[tuple[str, str]], *error: Any) -> Any:
            cached = any(name == "Cache-Control" for name, _ in headers)
            return start_response(status, headers + PROTECTION + NOT_CACHED * (not cached), *error)

        return application(environ, cast(StartResponse, start))

    return run
