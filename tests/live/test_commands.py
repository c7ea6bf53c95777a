import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

from click.testing import CliRunner

from partwise.cli import main
from tests.live.running import ROOT, partwise
from tests.media import collection
from tests.support import TOKEN, rows, until


def test_the_readmes_walk_through_works(server, tmp_path):
    readme = (ROOT / "README.md").read_text().replace("\\\n", " ")
    commands = re.findall(r"^partwise ((?:create|import|start|status|export) .*)", readme, re.M)
    (tmp_path / "samples").symlink_to(ROOT / "samples")
    env = {"PARTWISE_URL": server.url, "PARTWISE_OPERATOR_TOKEN": TOKEN}
    results = [partwise(*shlex.split(c, comments=True), cwd=tmp_path, **env) for c in commands]
    assert [result.stderr for result in results] == [""] * 5
    assert results[2].stdout.startswith(f"{server.url}/work/")
    assert "running, 24 examples" in results[3].stdout
    assert len(rows((tmp_path / "labels.csv").read_text())) == 24 * 3


def test_a_commands_failure_is_one_line(server, tmp_path):
    env = {"PARTWISE_URL": server.url, "PARTWISE_OPERATOR_TOKEN": TOKEN}
    assert partwise("start", "nothing", **env).stderr.startswith("Error: There is no project")
    assert partwise("status", cwd=tmp_path).stderr.startswith("Error: No operator token")


def test_the_trial_tool_runs_and_quality_rises(server, shared_data):
    tool, data = (
        shared_data / "tools/crowd_trial.py",
        shared_data / "data/bags/msrcv2/examples.jsonl",
    )
    options = ["--url", server.url, "--crowd", "perfect", "--answers", "0", "600"]
    options += ["--settings", '{"strategy": "cmal", "overlap": 1}']
    env = {**os.environ, "PARTWISE_OPERATOR_TOKEN": TOKEN}
    output = subprocess.check_output([sys.executable, tool, data, *options], env=env, timeout=240)
    first, last = map(json.loads, output.splitlines())
    assert last["answers"] == 600
    assert last["map"] > first["map"] + 0.05


def test_a_paid_job_from_the_command_line(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files, truth, _, _ = collection("image", 10)
    Path("photos").mkdir()
    for name, content in files.items():
        Path("photos", name).write_bytes(content)

    def run(line):
        env = {"PARTWISE_URL": server.url, "PARTWISE_OPERATOR_TOKEN": TOKEN}
        result = CliRunner().invoke(main, shlex.split(line), env=env, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    project = run("create Photos --label red --budget 5 --pay 0.01").strip()
    assert "10 new examples with 40 parts" in run("import Photos photos --tiles 2 --preview")
    assert "10 examples with 40 parts" in run("import Photos photos --tiles 2")
    run("add-label Photos 'green: A colour'")
    run("edit-label Photos green --name blue")
    run("set Photos --pay 0.10")
    assert "PROLIFIC_PID=" in run(
        "panel Photos --reward 1 --answers 20 --fee-percent 0 --completion-code C"
    )
    assert "3.00 USD buys 20 answers in 1 shifts" in run("forecast Photos")
    run("start Photos")
    with server.operator.enter(server.current(project)["invite"], "p1") as worker:
        for _ in range(20):
            task = until(lambda: worker.next_task()["task"])
            worker.answer(
                task["id"], "yes" if truth[task["example"]][task["part"]] == task["label"] else "no"
            )
    run("rule Photos 00.png red YES --part 0 --gold")
    server.current(project)
    assert "00.png" in run("review Photos gold")
    assert json.loads(run("browse Photos red --source given --json"))["total"] == 1
    assert "done" in run("shifts Photos")
    assert (
        run("payout Photos --prolific") == run("payout Photos --prolific --batch 1") == "p1,2.00\n"
    )
    assert "2.00" in run("payouts Photos")
    version = json.loads(run("models Photos --json"))[1]["version"]
    assert "pinned" in run(f"rollback Photos red {version}")
    run("export Photos model -o m.npz")
    run("export Photos -o labels.jsonl")
    assert json.loads(Path("labels.jsonl").read_text().splitlines()[0])["id"] == "00.png"
    assert run("predict m.npz photos") == run("predict Photos photos")
    run("unpin Photos red")
    run("revoke Photos p1")
    assert run("invite Photos") != run("invite Photos --renew")
    assert "archived" in run("archive Photos")


def test_a_load_test_reports_and_checks_the_books(server, tmp_path):
    options = ["--parts", 1000, "--labels", 2, "--answers", 300, "--think", 0.05, "--abandon", 0.01]
    env = {"cwd": tmp_path, "PARTWISE_OPERATOR_TOKEN": TOKEN}
    result = partwise("loadtest", "--url", server.url, *options, "--duration", 100, **env)
    assert result.returncode == 0, result.stderr
    report = json.loads((tmp_path / "loadtest.json").read_text())
    assert (report["answers"], report["quality"][-1]["spent"]) == (300, "3.00")
    assert report["quality"][-1]["map"] > report["quality"][0]["map"]
    assert set(report["invariants"].values()) == {True}
    assert report["lag_seconds"]["p50"] > 0
    assert (tmp_path / "loadtest.png").read_bytes().startswith(b"\x89PNG")

    def run(*words):
        return CliRunner().invoke(
            main, words, env={"PARTWISE_URL": server.url, "PARTWISE_OPERATOR_TOKEN": TOKEN}
        )

    assert run("backup", "Load test", "-o", str(tmp_path / "b.zip")).exit_code == 0
    assert "already has" in run("restore", str(tmp_path / "b.zip")).output
    assert run("rebuild", "Load test").exit_code == 0
