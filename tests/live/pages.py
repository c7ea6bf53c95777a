"""Steps that the browser tests share."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support import TOKEN


def open_tab(page, server, project, tab="overview"):
    page.goto(f"{server.url}/projects/{project['id']}/{tab}#token={TOKEN}")
    expect(page.locator("#heading")).to_be_visible()


def go(page, tab):
    page.get_by_role("navigation", name="Project").get_by_role("link", name=tab).click()
    expect(page.locator("nav.tabs [aria-current]")).to_have_text(tab)
    page.wait_for_load_state()


def press(page, key):
    """Press a key, and wait for the task that follows."""
    task = page.locator("#task").get_attribute("data-id")
    page.keyboard.press(key)
    expect(page.locator("#task")).not_to_have_attribute("data-id", task)


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("link", name=name).click()
    return started.value.path()


def check_access(page):
    """Nothing that axe calls serious, and no scrolling sideways."""
    found = Axe().run(page).response["violations"]
    serious = [v for v in found if v["impact"] in ("serious", "critical")]
    assert [(v["id"], v["nodes"][0]["html"][:200]) for v in serious] == [], page.url
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url
