from playwright.sync_api import expect

from api.dashboard import TABS
from tests.live.pages import check_access, go, open_tab
from tests.support import TOKEN, clusters, plain, until

MARKUP = "<b>bold</b>'\""


def answer(worker, word):
    worker.answer(until(lambda: worker.next_task()["task"])["id"], word)


def test_mistakes_on_the_way_in_are_explained(page, server):
    page.goto(f"{server.url}/new")
    page.get_by_label("Operator token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not the operator's token")
    page.get_by_label("Operator token").fill(TOKEN)
    page.keyboard.press("Enter")

    page.get_by_label("Name", exact=True).fill("Reviews")
    page.get_by_label("Labels").fill("Noise: loud or quiet\n\nFood")
    page.get_by_label("Pay for an answer").fill("0.02")
    page.get_by_label("Budget").fill("five")
    page.get_by_role("button", name="Create project").click()
    expect(page.get_by_role("alert")).to_contain_text("budget")
    page.get_by_label("Budget").fill("5")
    page.get_by_role("button", name="Create project").click()

    page.wait_for_url("**/data")
    expect(page.get_by_role("button", name="Start")).to_be_disabled()
    file = {"name": "a.csv", "mimeType": "text/csv", "buffer": b"id,body\n1,One. Two."}
    page.get_by_label("Choose files").set_input_files(file)
    expect(page.locator("#fault")).to_contain_text("no column called 'text'")
    page.get_by_label("Text column").select_option("body")
    expect(page.locator("#samples .chip")).to_have_text(["One.", "Two."])
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator("#examples")).to_have_text("1")


def test_the_figures_move_without_a_reload_and_say_when_they_cannot(page, server):
    project = server.running(plain(9))
    open_tab(page, server, project)
    assert "token" not in page.url
    with server.operator.join(project["invite"], "ada") as worker:
        for word in ("yes", "no", "no"):
            answer(worker, word)
    expect(page.locator("#answers")).to_have_text("3")
    page.get_by_label("Total").fill("7.5")
    page.keyboard.press("Enter")
    expect(page.locator("#figures")).to_contain_text("0.03 of 7.50 USD")
    page.context.set_offline(True)
    expect(page.locator("#offline")).to_be_visible()
    page.context.set_offline(False)
    expect(page.locator("#offline")).to_be_hidden()


def test_review_renaming_and_rollback(page, server):
    project = server.running(plain(9), overlap=2)
    with (
        server.operator.join(project["invite"], "ada") as ada,
        server.operator.join(project["invite"], "bo") as bo,
    ):
        for first, second in [("yes", "yes"), ("no", "no"), ("yes", "no")]:
            answer(ada, first)
            answer(bo, second)
            server.current(project["id"])
    open_tab(page, server, project, "review")
    page.get_by_label("Make it gold").check()
    page.get_by_role("button", name="Yes").click()
    expect(page.locator("#review")).to_contain_text("Gold (1)")
    go(page, "Labels")
    page.get_by_role("button", name="Edit a").click()
    page.get_by_label("Name").fill("renamed")
    page.keyboard.press("Enter")
    expect(page.locator("#labels")).to_contain_text("renamed")
    go(page, "Results")
    page.locator("#model-1").click()
    page.get_by_role("button", name="Roll back renamed to v1").click()
    expect(page.locator("#model-1")).to_contain_text("pinned to v1")


def test_every_page_is_accessible_on_a_phone_and_keeps_markup_as_text(page, server):
    examples, labels = [{"id": MARKUP, "parts": [MARKUP]}], [{"name": MARKUP}]
    project = server.running(examples, name=MARKUP, labels=labels, max_skips=1, strategy="default")
    with server.operator.join(project["invite"], MARKUP) as worker:
        answer(worker, "skip")
    page.set_viewport_size({"width": 360, "height": 640})
    for tab in [*TABS, "review?list=aside"]:
        open_tab(page, server, project, tab)
        expect(page.locator("h1")).to_contain_text(MARKUP)
        expect(page.locator("b")).to_have_count(0)
        check_access(page)
    page.get_by_role("button", name="Yes").click()
    expect(page.locator("#review")).to_contain_text("Nothing is set aside")
    server.current(project["id"])
    assert server.export(project["id"], "labels")[0]["source"] == "given"


def test_the_dashboard_shows_each_labels_gap(page, server):
    labels = [{"name": "a"}, {"name": "b"}]
    open_tab(
        page, server, server.running(clusters(30), strategy="sgal-corr", labels=labels), "labels"
    )
    expect(page.locator("#labels")).to_contain_text("Semantic gap")
    expect(page.locator("#labels tbody")).to_contain_text("1.00")
