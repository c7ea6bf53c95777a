"""The reference pages and the deployment files keep up with the code."""

import re
from pathlib import Path

import yaml

from api import metrics
from partwise.cli import HOMES, main
from pipeline.project import ProjectSpec
from pipeline.settings import Settings
from workers.app import QUEUES

ROOT = Path(__file__).parents[1]


def missing(names, page):
    text = (ROOT / "docs" / page).read_text()
    return [name for name in names if name not in text]


def test_every_setting_and_command_is_documented():
    assert missing([f"`PARTWISE_{n.upper()}`" for n in Settings.model_fields], "settings.md") == []
    assert missing([f"`partwise {name}" for name in HOMES], "settings.md") == []


def test_every_route_and_project_field_is_documented(operator):
    rules = [r.rule for r in operator.app.url_map.iter_rules() if r.rule.startswith("/api/v1")]
    paths = [re.sub(r"<\w+_id>", "ID", r.removeprefix("/api/v1")).partition("<")[0] for r in rules]
    assert missing(paths, "api.md") == []
    assert missing([f"`{name}`" for name in ProjectSpec.model_fields], "api.md") == []


def test_the_compose_file_runs_real_commands_and_serves_every_queue():
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    commands = [service["command"] for service in services.values() if "build" in service]
    parsed = [
        main.get_command(None, name).make_context(name, rest).params for name, *rest in commands
    ]
    assert sorted(q for params in parsed for q in params.get("queues", ())) == sorted(QUEUES)
    settings = {f"PARTWISE_{name.upper()}" for name in Settings.model_fields}
    assert settings <= set(services["web"]["environment"])
    mounts = [mount for service in services.values() for mount in service["volumes"]]
    assert all((ROOT / m.partition(":")[0]).exists() for m in mounts if m.startswith("."))


def test_the_dashboard_and_the_alerts_read_metrics_that_exist_and_are_documented():
    files = "deploy/grafana/dashboards/cost.json", "deploy/alerts.yml"
    used = {n for file in files for n in re.findall(r"partwise_(\w+)", (ROOT / file).read_text())}
    assert {"spent", "queue_served"} <= used <= set(metrics.ABOUT)
    assert missing([f"`{name}`" for name in metrics.ABOUT], "deployment.md") == []


def test_links_lead_to_files_and_headings():
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for path, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            titles = re.findall(r"^#+ (.+)", target.read_text(), re.M) if heading else [""]
            slugs = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
            assert heading in slugs, (page.name, path, heading)
