from playwright.sync_api import expect

from pipeline.evaluation.digits import digit_strips
from pipeline.evaluation.oracle import Oracle
from tests.live.pages import press
from tests.support import plain

MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>'


def join(page, project, name="ada"):
    page.goto(project["worker_url"])
    page.get_by_label("Your name").fill(name)
    page.keyboard.press("Enter")


def start(page, server, examples, **spec):
    project = server.running(examples, **spec)
    join(page, project)
    expect(page.locator("#task")).to_be_visible()
    return project["id"]


def answers(server, project):
    return [row["label"] for row in server.export(project, "answers")]


def test_a_worker_answers_by_key_and_by_button_until_done(page, server):
    project = start(page, server, plain(4), pay_per_answer="0.25")
    expect(page.locator("#label")).to_have_text("a")
    expect(page.locator("#description")).to_have_text("About a.")
    shown = page.locator("#part").inner_text()
    for key in ("y", "Shift+N", "s"):
        press(page, key)
    page.get_by_role("button", name="Yes").click()
    expect(page.get_by_text("All done")).to_be_visible()
    expect(page.locator("#tally")).to_have_text("ada 3 answers · 0.75 USD")
    assert answers(server, project) == ["1", "0", "1"]
    assert server.export(project, "answers")[0]["example"] == f"x{shown[0]}"


def test_undo_shows_the_last_task_again(page, server):
    project = start(page, server, plain(4))
    shown = page.locator("#part").inner_text()
    press(page, "y")
    press(page, "u")
    expect(page.locator("#part")).to_have_text(shown)
    press(page, "n")
    assert answers(server, project) == ["0"]


def test_a_held_key_answers_once_and_shortcuts_do_not_answer(page, server):
    project = start(page, server, plain(9))
    page.keyboard.down("y")
    expect(page.locator("#answers")).to_have_text("1 answer")
    for _ in range(5):
        page.keyboard.down("y")
    page.keyboard.up("y")
    page.keyboard.press("Control+y")
    press(page, "n")
    assert answers(server, project) == ["1", "0"]


def test_a_reload_keeps_the_worker_and_the_task(page, server):
    start(page, server, plain(4))
    press(page, "y")
    task = page.locator("#task").get_attribute("data-id")
    page.reload()
    expect(page.locator("#task")).to_have_attribute("data-id", task)
    expect(page.locator("#earned")).to_have_text("0.01")


def test_a_lost_reply_is_retried_and_counted_once(page, server):
    project = start(page, server, plain(4))
    page.route("**/answer", lambda route: (route.fetch(), route.abort()), times=1)
    press(page, "y")
    expect(page.locator("#notice")).to_be_hidden()
    assert answers(server, project) == ["1"]


def test_an_answer_given_offline_survives_a_reload_with_cookies_blocked(page, server):
    # Chromium refuses localStorage in just this way when cookies are blocked.
    page.add_init_script(
        "Object.defineProperty(window, 'localStorage', "
        "{get() { throw new DOMException('', 'SecurityError') }})"
    )
    project = start(page, server, plain(4))
    page.route("**/answer", lambda route: route.fulfill(status=503, json={"error": "Down."}))
    page.keyboard.press("y")
    expect(page.get_by_role("alert")).to_contain_text("Trying again")
    page.goto("about:blank")
    page.unroute("**/answer")
    page.go_back()
    page.reload()
    expect(page.locator("#answers")).to_have_text("1 answer")
    assert (answers(server, project), page.context.cookies()) == (["1"], [])


def test_the_page_retries_by_itself_while_storage_is_down(page, server):
    project = start(page, server, plain(4))
    page.route(
        "**/answer", lambda route: route.fulfill(status=503, json={"error": "Down."}), times=2
    )
    press(page, "y")
    assert answers(server, project) == ["1"]


def test_two_workers_behind_one_address_stay_apart(page, new_page, server):
    project = start(page, server, plain(4))
    join(other := new_page(), server.operator.project(project), "bo")
    expect(other.locator("#task")).to_be_visible()
    for each in (page, other):
        press(each, "n")
    assert [row["worker"] for row in server.export(project, "answers")] == ["ada", "bo"]


def test_a_broken_file_is_reported_by_keyboard(page, server):
    project = start(page, server, plain(4))
    page.keyboard.press("r")
    page.keyboard.type("Only noise")
    press(page, "Enter")
    assert server.operator.review(project, "reports")["questions"][0]["note"] == "Only noise"
    assert answers(server, project) == []


def test_a_paused_project_goes_on_by_itself(page, server):
    project = server.operator.pause(server.running(plain(2))["id"])
    join(page, project)
    expect(page.get_by_text("The project is paused")).to_be_visible()
    server.operator.start(project["id"])
    expect(page.locator("#task")).to_be_visible()


def test_a_taken_name_and_a_wrong_link_are_explained(page, server):
    project = server.running(plain(2))
    server.operator.join(project["invite"], "ada").close()
    join(page, project)
    expect(page.get_by_role("alert")).to_contain_text("That name is taken")
    page.goto(project["worker_url"] + "x")
    expect(page.get_by_text("This invite is not valid")).to_be_visible()


def test_markup_stays_text(page, server):
    label = {"name": MARKUP, "description": MARKUP}
    start(page, server, [{"id": "x", "parts": [MARKUP]}], labels=[label], instructions=MARKUP)
    for name in ("label", "description", "part"):
        expect(page.locator(f"#{name}")).to_have_text(MARKUP)
    expect(page.locator("b")).to_have_count(0)


def test_a_picture_shows_on_a_small_screen(page, server):
    page.set_viewport_size({"width": 360, "height": 640})
    start(page, server, Oracle(digit_strips()[:3]).blind())
    expect(page.locator("#part img")).to_have_js_property("naturalWidth", 60)
    expect(page.get_by_role("button", name="Skip")).to_be_in_viewport(ratio=1)


def test_a_key_part_must_be_chosen_with_a_yes(page, server):
    project = start(page, server, plain(2, parts=3), strategy="miml-al")
    page.keyboard.press("y")
    expect(page.get_by_role("alert")).to_contain_text("First choose the part")
    page.get_by_role("radio").nth(1).check()
    press(page, "y")
    assert [(row["label"], row["part"]) for row in server.export(project, "answers")] == [
        ("1", "1")
    ]


def test_a_checklist_starts_empty_and_undo_brings_its_ticks_back(page, server):
    labels = [{"name": "a"}, {"name": MARKUP}]
    project = start(page, server, plain(3, parts=2), strategy="sgal-corr", labels=labels)
    box = page.get_by_label(MARKUP)
    box.check()
    press(page, "d")
    expect(box).not_to_be_checked()
    expect(page.locator("#earned")).to_have_text("0.04")
    press(page, "u")
    expect(box).to_be_checked()
    assert answers(server, project) == ["0", "1"]
