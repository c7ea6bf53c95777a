"""The Flask app factory."""

import hashlib
import hmac

from flask import Flask, Request, Response, request
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface
from werkzeug.middleware.proxy_fix import ProxyFix

from api import auth, dashboard, errors, metrics, public, worker_api
from api.context import Services
from api.operator_api import crowd, data, pay, projects, results, review
from pipeline.settings import Settings
from pipeline.store.connection import Store
from workers.app import create_celery

#: Uploads raise this for themselves.
MAX_JSON_BYTES = 8 * 1024 * 1024
CONTENT_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)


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
    for module in (projects, data, crowd, review, pay, results):
        app.register_blueprint(module.routes.blueprint)
        app.before_request_funcs[module.routes.blueprint.name] = [auth.require_operator]
    for routes in (worker_api.routes, public.routes):
        app.register_blueprint(routes.blueprint)
    for blueprint in (dashboard.blueprint, public.blueprint, metrics.blueprint):
        app.register_blueprint(blueprint)
    if hops := settings.proxies:
        app.wsgi_app = ProxyFix(app.wsgi_app, x_for=hops, x_proto=hops, x_host=hops)  # type: ignore[method-assign]
    errors.register(app)
    app.after_request(_protect)
    return app


def _protect(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = CONTENT_POLICY
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Referrer-Policy"] = "no-referrer"
    response.headers.setdefault("Cache-Control", "no-store")
    return response
