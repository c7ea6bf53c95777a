"""The compose file's own commands as separate nodes, with one of each killed during a trial.

    python -m benchmarks.nodes --tool crowd_trial.py SET/examples.jsonl

Two web nodes stand behind deploy/Caddyfile, over TLS. They and two Celery nodes each have a folder
of their own, and share only Redis and SeaweedFS's S3 server. It needs `caddy`, `weed` and
`prometheus` on PATH, and the `s3` extra. Everything listens on loopback.
"""

import json
import os
import secrets
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from decimal import Decimal
from pathlib import Path

import click
import httpx2
import psutil
import s3fs
import yaml

from benchmarks.stage import answers, eventually, program
from partwise import Client, redis_server
from partwise.launcher import free_port
from partwise.loadtest import books

ROOT = Path(__file__).parents[1]
DEPLOY = ROOT / "deploy"
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
TOKEN, METRICS_TOKEN, KEY = (secrets.token_hex(16) for _ in range(3))


class Site:
    def __init__(self, folder: Path, running: ExitStack) -> None:
        self.folder, self.running = folder, running
        self.env = {n: v for n, v in os.environ.items() if not n.startswith(("PARTWISE_", "AWS_"))}
        self.env |= {
            "PARTWISE_OPERATOR_TOKEN": TOKEN,
            "PARTWISE_METRICS_TOKEN": METRICS_TOKEN,
            "PARTWISE_PROXIES": "1",
            "AWS_ACCESS_KEY_ID": "partwise",
            "AWS_SECRET_ACCESS_KEY": KEY,
            "AWS_EC2_METADATA_DISABLED": "true",
            "no_proxy": "localhost,127.0.0.1," + os.environ.get("no_proxy", ""),
        }

    def start(
        self, node: str, command: list[object], ready: str = "", **env: str
    ) -> psutil.Process:
        (home := self.folder / node).mkdir(exist_ok=True)
        log = self.running.enter_context((self.folder / f"{node}.log").open("a"))
        env = {**self.env, "PARTWISE_CACHE_DIR": str(home), **env}
        return self.running.enter_context(
            program(command, ready, cwd=home, env=env, stdout=log, stderr=log)
        )

    def role(self, node: str, service: str, port: int = 0) -> psutil.Process:
        here = {"0.0.0.0": "127.0.0.1", "8000": port}
        words = [here.get(word, word) for word in SERVICES[service]["command"]]
        ready = f"http://127.0.0.1:{port}/readyz" if port else ""
        return self.start(node, [sys.executable, "-P", "-m", "partwise", *words], ready)

    def storage(self) -> None:
        port = free_port()
        options = [DEPLOY / "redis.conf", "--bind", "127.0.0.1", "--port", port]
        self.start("redis", [redis_server.find(), *options])
        servers = ("master", "volume", "filer", "s3")
        ports = {f"{n}.port{kind}": free_port() for n in servers for kind in ("", ".grpc")}
        options = [f"-{name}={number}" for name, number in ports.items()]
        options += ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-dir=.", "-master.telemetry=false"]
        endpoint = f"http://127.0.0.1:{ports['s3.port']}"
        self.start("s3", ["weed", "server", "-s3", *options], endpoint)
        s3fs.S3FileSystem(key="partwise", secret=KEY, endpoint_url=endpoint).mkdir("partwise")
        self.env |= {
            "PARTWISE_REDIS_URL": f"redis://127.0.0.1:{port}",
            "PARTWISE_BLOB_URL": "s3://partwise",
            "AWS_ENDPOINT_URL": endpoint,
        }

    def proxy(self, ports: list[int]) -> str:
        local = "admin off\ndefault_bind 127.0.0.1\nauto_https disable_redirects"
        config = self.folder / "Caddyfile"
        config.write_text((DEPLOY / "Caddyfile").read_text().replace("admin off", local))
        domain, home = f"localhost:{free_port()}", self.folder / "proxy"
        self.start(
            "proxy",
            ["caddy", "run", "--config", config],
            PARTWISE_DOMAIN=domain,
            PARTWISE_UPSTREAMS="to " + " ".join(f"127.0.0.1:{port}" for port in ports),
            XDG_DATA_HOME=str(home),
            XDG_CONFIG_HOME=str(home),
        )
        eventually(lambda: list(home.rglob("localhost.crt")), "a certificate")
        self.authority = next(home.rglob("root.crt"))
        return f"https://{domain}"

    def prometheus(self, web: int) -> str:
        (token := self.folder / "token").write_text(METRICS_TOKEN)
        text = (DEPLOY / "prometheus.yml").read_text().replace("web:8000", f"127.0.0.1:{web}")
        text = text.replace("/run/secrets/metrics_token", str(token))
        config = self.folder / "prometheus.yml"
        config.write_text(text.replace("alerts.yml", str(DEPLOY / "alerts.yml")))
        address = f"127.0.0.1:{free_port()}"
        options = [f"--config.file={config}", f"--web.listen-address={address}"]
        self.start("prometheus", ["prometheus", *options], f"http://{address}/-/ready")
        return f"http://{address}"


def check_dashboard(prometheus: str, project: str) -> int:
    panels = json.loads((DEPLOY / "grafana/dashboards/cost.json").read_text())["panels"]
    queries = [t["expr"].replace("$project", project) for p in panels for t in p["targets"]]
    for query in queries:
        reply = httpx2.get(f"{prometheus}/api/v1/query", params={"query": query}, trust_env=False)
        assert reply.json()["data"]["result"], query
    return len(queries)


@click.command()
@click.argument("file", type=click.Path(exists=True, resolve_path=True))
@click.option("--tool", required=True, type=click.Path(exists=True, resolve_path=True))
@click.option("--answers", "total", default=1000)
@click.option("--data", type=click.Path(path_type=Path), help="Keep the logs here.")
def main(file: str, tool: str, total: int, data: Path | None) -> None:
    with ExitStack() as running:
        folder = data or Path(running.enter_context(tempfile.TemporaryDirectory()))
        folder.mkdir(exist_ok=True)
        site, ports = Site(folder.resolve(), running), [free_port(), free_port()]
        site.storage()
        webs = [site.role(f"web-{n}", "web", port) for n, port in enumerate(ports)]
        celeries = [[site.role(f"celery-{n}", s) for s in ("aggregate", "train")] for n in (0, 1)]
        beat, prometheus = site.role("beat", "beat"), site.prometheus(ports[1])
        command = [sys.executable, tool, file, "--url", site.proxy(ports), "--answers", total]
        env = {**site.env, "SSL_CERT_FILE": str(site.authority)}
        trial = running.enter_context(subprocess.Popen(list(map(str, command)), env=env))
        running.callback(trial.kill)
        client = running.enter_context(Client(f"http://127.0.0.1:{ports[1]}", TOKEN))
        project = eventually(client.projects, "the project")[0]["id"]
        for third, (name, doomed) in enumerate({"web": webs[:1], "Celery": celeries[0]}.items(), 1):
            while (given := client.project(project)["answers"]) < third * total // 3:
                assert trial.poll() is None, "the trial ended early"
                time.sleep(0.2)
            for process in [each for top in doomed for each in (top, *top.children(True))]:
                process.kill()
            click.echo(f"Killed a {name} node at {given} answers.")
        assert trial.wait() == 0 and not answers(f"http://127.0.0.1:{ports[0]}/healthz")
        now, ledger = client.project(project), books.table(client, project, "ledger")
        assert now["answers"] == len(books.table(client, project, "answers")) == total
        assert sum(Decimal(entry["amount"]) for entry in ledger) == Decimal(now["spent"])
        click.echo(
            f"All {total} answers are there, and the ledger equals the {now['spent']} spent."
        )
        click.echo(f"The dashboard's {check_dashboard(prometheus, project)} queries have data.")
        began, left = time.monotonic(), [webs[1], *celeries[1], beat]
        for process in left:
            process.send_signal(signal.SIGTERM)
        codes = [int(process.wait(30)) for process in left]
        click.echo(f"SIGTERM ended the roles in {time.monotonic() - began:.1f} s, with {codes}.")


if __name__ == "__main__":
    main()
