"""Who is asking: a bearer token, or the dashboard's session. And how often they may."""

import hmac
import secrets

from flask import request, session

from api.context import services
from pipeline.errors import AccessError, RateError
from pipeline.store import rates

#: Wrong tokens from one address in a minute: at the sign-in form, and on the API, where one
#: misconfigured script mustn't lock the operator out.
WRONG_TOKENS = {"sign-in": 10, "api": 600}


def bearer_token() -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(), expected.encode())


def sign_in() -> None:
    if not _has_operator_token("sign-in"):
        raise AccessError("That is not the operator's token.")
    session["csrf"] = secrets.token_urlsafe()


def signed_in() -> bool:
    return "csrf" in session


def require_operator() -> None:
    """A session may read; to change anything it must also show the token that its pages hold."""
    if bearer_token():
        allowed = _has_operator_token("api")
    else:
        proof = request.headers.get("X-CSRF-Token") or ""
        allowed = signed_in() and (
            request.method in ("GET", "HEAD") or same(proof, session["csrf"])
        )
    if not allowed:
        raise AccessError("This needs the operator's token, as `Authorization: Bearer TOKEN`.")


def _has_operator_token(place: str) -> bool:
    """Past the limit the right token is refused too, or guessing could go on."""
    store, address = services().store, request.remote_addr or ""
    if rates.count(store, place, address) >= WRONG_TOKENS[place]:
        raise RateError("Too many wrong tokens came from this address. Wait a minute.")
    if not (right := same(bearer_token(), store.settings.require("operator_token"))):
        rates.add(store, place, address)
    return right


def count_join() -> None:
    store = services().store
    if rates.add(store, "join", request.remote_addr or "") > store.settings.joins_per_minute:
        raise RateError("Too many workers have joined from this address. Wait a minute.")
