"""Gold, qualification, bans, stopping and the audit, from the pages and the command line."""

import re

from playwright.sync_api import expect

from pipeline.evaluation.oracle import Oracle
from tests.live.pages import go
from tests.live.running import partwise
from tests.support import SPEC, TOKEN, clusters, jsonl, plain, until


def test_a_worker_qualifies_with_feedback(page, server, tmp_path):
    spec = {**SPEC, "strategy": "default", "qualification": 2, "pass_mark": 0.5}
    project = server.operator.create_project(**spec)
    server.operator.import_examples(project["id"], "a.jsonl", jsonl(plain(6)))
    (gold := tmp_path / "gold.csv").write_text("Example;Part;Label;Answer\nx0;0;A;Yes\nx1;0;a;1\n")
    env = {"PARTWISE_URL": server.url, "PARTWISE_OPERATOR_TOKEN": TOKEN}
    assert partwise("gold", project["id"], gold, **env).stdout == "Gold questions: 2.\n"
    server.operator.start(project["id"])

    page.goto(project["worker_url"])
    expect(page.locator("#join")).to_contain_text("2 paid practice questions")
    page.get_by_label("Your name").fill("ada")
    page.keyboard.press("Enter")
    for number, key, feedback in [(1, "n", "Not right: .* is yes"), (2, "y", "^Right")]:
        expect(page.locator("#practice")).to_have_text(f"Practice {number} of 2")
        page.keyboard.press(key)
        expect(page.locator("#feedback")).to_have_text(re.compile(feedback))
    expect(page.locator("#practice")).to_be_hidden()
    page.keyboard.press("n")
    expect(page.locator("#feedback")).to_be_hidden()
    assert re.search(r"ada +3 +0.03 .* active", partwise("workers", project["id"], **env).stdout)


def test_an_operator_stops_a_label_buys_an_audit_and_bans_a_worker(page, server):
    oracle = Oracle(clusters(60, "a"))
    project = server.running(oracle.blind(), strategy="default")
    page.goto(f"{server.url}/projects/{project['id']}/labels#token={TOKEN}")
    page.get_by_role("button", name="Stop a").click()
    expect(page.locator("#labels")).to_contain_text("stopped")
    page.get_by_label("Answers to buy").fill("40")
    page.get_by_role("button", name="Buy for 0.40 USD").click()
    expect(page.locator("#findings")).to_contain_text("40 audit answers are still to come")

    def turn(worker):
        if task := (reply := worker.next_task())["task"]:
            worker.answer(task["id"], oracle.truthful(task))
        return reply.get("status") == "finished"

    workers = [server.operator.join(project["invite"], f"w{n}") for n in range(5)]
    until(lambda: sum(map(turn, workers)) == len(workers))
    expect(page.locator("#heading")).to_contain_text("0.40 of")
    expect(page.locator("#findings tbody")).to_have_text(re.compile(r"\d\d% \d+–\d\d%\s*$"))
    env = {"PARTWISE_URL": server.url, "PARTWISE_OPERATOR_TOKEN": TOKEN}
    assert re.search(r"0\.\d\d \(0\.\d\d-0\.\d\d\)", partwise("audit", project["id"], **env).stdout)

    go(page, "Workers")
    page.get_by_role("button", name="Ban w0").click()
    expect(page.locator("#crowd")).to_contain_text("banned")
    page.get_by_role("button", name="Reinstate w0").click()
    expect(page.locator("#crowd")).not_to_contain_text("banned")
