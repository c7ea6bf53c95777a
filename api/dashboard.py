"""The operator's pages. They change things through the JSON API."""

from collections.abc import Callable
from decimal import Decimal

from flask import Blueprint, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from api import auth
from api.context import find_project, services
from api.reports import lists, money, overview, people
from api.reports.overview import Report
from pipeline.data.readers import SUFFIXES
from pipeline.errors import NotFoundError
from pipeline.store import jobs, payouts, projects
from pipeline.store.connection import Project
from pipeline.strategies import STRATEGIES
from pipeline.validation import validate

blueprint = Blueprint("dashboard", __name__)

#: Of the longer lists, on one page.
ROWS, QUESTIONS = 50, 12


@blueprint.before_request
def require_sign_in() -> ResponseReturnValue | None:
    """Any page shows the sign-in form in its own place, so a link survives signing in."""
    if auth.signed_in() or request.endpoint == "dashboard.sign_in":
        return None
    return render_template("sign_in.html"), 401 if "X-Refresh" in request.headers else 200


@blueprint.post("/sign-in")
def sign_in() -> ResponseReturnValue:
    auth.sign_in()
    return {}


@blueprint.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    auth.require_operator()
    session.clear()
    return {}


@blueprint.get("/")
def index() -> ResponseReturnValue:
    found = [overview.project(project) for project in projects.newest_first(services().store)]
    return render_template("projects.html", projects=found) if found else redirect(url_for(".new"))


@blueprint.get("/new")
def new() -> ResponseReturnValue:
    return render_template("new.html", strategies=STRATEGIES)


@blueprint.get("/projects/<project_id>", defaults={"tab": "overview"})
@blueprint.get("/projects/<project_id>/<tab>")
def project(project_id: str, tab: str) -> ResponseReturnValue:
    """The page fetches itself again to keep its figures fresh."""
    if tab not in TABS:
        raise NotFoundError("A project has no such page.")
    handle = find_project(project_id)
    shared = {"project": overview.project(handle), "tab": tab, "tabs": TABS, "suffixes": SUFFIXES}
    return render_template(f"tabs/{tab}.html", **shared, **TABS[tab](handle))


def _page(limit: int) -> lists.Page:
    return validate(lists.Page, {"offset": request.args.get("offset", 0), "limit": limit})


def _overview(handle: Project) -> Report:
    underpaid = [worker for worker in people.workers(handle) if worker["underpaid"]]
    return {
        "forecast": money.forecast(handle),
        "spending": money.spending(handle),
        "underpaid": underpaid,
    }


def _data(handle: Project) -> Report:
    return {"jobs": [overview.job(job) for job in jobs.newest_first(handle)[:ROWS]]}


def _labels(handle: Project) -> Report:
    return {"audit": money.audit(handle) if projects.spec_of(handle).weighs else None}


def _workers(handle: Project) -> Report:
    return {"workers": people.workers(handle), "page": _page(ROWS)}


def _review(handle: Project) -> Report:
    page = _page(QUESTIONS)
    readers = {
        "disputed": lists.disputed,
        "aside": lists.set_aside,
        "reports": lists.reports,
        "gold": lists.gold,
    }
    which = request.args.get("list", "disputed")
    return {"which": which, "page": page, "found": readers.get(which, lists.disputed)(handle, page)}


def _browse(handle: Project) -> Report:
    chosen = {name: value for name, value in request.args.items() if value}
    query = validate(lists.Browsing, chosen | {"limit": QUESTIONS})
    return {"page": query, "found": lists.browse(handle, query)}


def _pay(handle: Project) -> Report:
    batches = [people.payout(handle, batch) for batch in reversed(payouts.batches(handle))]
    return {"batches": batches, "shifts": people.shifts(handle), "page": _page(ROWS)}


TABS: dict[str, Callable[[Project], Report]] = {
    "overview": _overview,
    "data": _data,
    "labels": _labels,
    "workers": _workers,
    "review": _review,
    "browse": _browse,
    "pay": _pay,
    "results": lambda handle: {"models": overview.versions(handle)},
    "settings": lambda handle: {},
}


@blueprint.app_template_filter()
def grouped(number: float | str) -> str:
    """A count or an amount, with its thousands apart."""
    return f"{Decimal(number) if isinstance(number, str) else number:,}"


@blueprint.app_template_filter()
def percent(share: float | None, places: int = 0) -> str:
    return "\N{EN DASH}" if share is None else f"{share:.{places}%}"
