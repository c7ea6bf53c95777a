"""A paid job from start to finish in the browser. The sample texts are model-written."""

import re

import pytest
from playwright.sync_api import expect

from partwise import load_model
from tests.live.pages import check_access, download, go, press
from tests.media import collection
from tests.support import TOKEN, rows

SENTENCES = {"food": "The soup was good", "noise": "The traffic was loud", "": "We left early"}


def make_files(medium, folder):
    """The folder to import, its parts' labels, the labels, and an option to fill in."""
    folder.mkdir()
    if medium == "text":
        truth = {f"{n}.txt": [list(SENTENCES)[(n + k) % 3] for k in range(2)] for n in range(12)}
        files = {
            f: " ".join(f"{SENTENCES[p]} on day {f[:-4]}." for p in truth[f]).encode()
            for f in truth
        }
        names, option = ["food", "noise"], None
    else:
        files, truth, labels, _ = collection(medium, 12)
        names = [label["name"] for label in labels]
        option = ("Tiles across", "2") if medium == "image" else ("Window, in seconds", "0.5")
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return truth, names, option


def set_up(page, server, folder, names, option, parts):
    page.goto(f"{server.url}/new#token={TOKEN}")
    page.get_by_label("Name", exact=True).fill(folder.name)
    page.get_by_label("Labels").fill("\n".join(f"{name}: It is about {name}." for name in names))
    page.get_by_label("Budget").fill("3")
    page.get_by_label("Pay for an answer").fill("0.05")
    expect(page.locator("#buys")).to_contain_text("buys 60 answers")
    page.get_by_role("button", name="Create project").click()
    page.wait_for_url("**/data")
    page.get_by_label("Choose a folder").set_input_files(folder)
    if option:
        page.get_by_label(option[0]).fill(option[1])
        page.keyboard.press("Tab")
    expect(page.locator("#summary")).to_contain_text(f"12 examples with {parts} parts")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator("#examples")).to_have_text("12")
    go(page, "Pay")
    for label, value in [
        ("Reward", "1"),
        ("Answers in", "12"),
        ("fee", "25"),
        ("Completion code", "C0DE"),
    ]:
        page.get_by_label(label).first.fill(value)
    expect(page.locator("#shift-cost")).to_contain_text("costs 2.00 with the fee")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_label("URL for the study")).to_be_visible()
    go(page, "Overview")
    expect(page.locator("#forecast")).to_contain_text(re.compile(r"Answers\s*12"))
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_role("button", name="Pause")).to_be_visible()
    return re.sub(r"{{%\w+%}}", "p1", page.get_by_label("Link for workers").input_value())


def work(page, link, truth, medium):
    tasks = {}

    def note(response):
        if (
            "/tasks/" in response.url
            and response.request.method == "POST"
            and (task := response.json()["task"])
        ):
            tasks[task["id"]] = task

    page.on("response", note)
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto(link)
    check_access(page)
    page.keyboard.press("Enter")
    shown = {"text": "mark", "image": ".images .outline", "audio": ".spectrogram[data-played]"}
    expect(page.locator(f"#part {shown[medium]}").first).to_be_visible()
    expect(page.get_by_role("button", name="Yes")).to_be_in_viewport(ratio=1)
    check_access(page)
    for left in reversed(range(12)):
        while not (task := tasks.get(page.locator("#task").get_attribute("data-id"))):
            page.wait_for_timeout(20)
        key = "y" if truth[task["example"]][task["part"]] == task["label"] else "n"
        press(page, key) if left else page.keyboard.press(key)
    expect(page.locator("#code")).to_have_text("C0DE")
    expect(page.locator("#earned")).to_have_text("1.60")


@pytest.mark.parametrize("medium", ["text", "image", "audio"])
def test_a_paid_job_from_start_to_finish(page, new_page, server, tmp_path, medium):
    truth, names, option = make_files(medium, folder := tmp_path / medium)
    link = set_up(page, server, folder, names, option, sum(map(len, truth.values())))
    work(new_page(), link, truth, medium)

    expect(page.locator("#spent")).to_have_text("2.00")
    expect(page.locator("#chart-spend canvas")).to_be_visible()
    go(page, "Browse")
    expect(page.locator(".item .piece")).to_have_count(12)
    go(page, "Pay")
    page.get_by_role("button", name="Close a batch").click()
    assert download(page, "Prolific bonus").read_text() == "p1,0.60\n"
    go(page, "Results")
    expect(page.locator("#current")).to_be_hidden()
    assert len(rows(download(page, "labels.csv").read_text())) == 24
    assert load_model(download(page, "model.npz")).predict([next(folder.iterdir())]).shape == (1, 2)
    with page.expect_download() as started:
        page.get_by_label("Label a new file").set_input_files(next(folder.iterdir()))
    assert [row["label"] for row in rows(started.value.path().read_text())] == names
    go(page, "Settings")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Archive").click()
    expect(page.locator("h1")).to_contain_text("archived")
