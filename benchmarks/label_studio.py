"""Server CPU for one lease and one answer on 20,000 tasks, against Label Studio.

    python -m benchmarks.label_studio ENV/bin/label-studio

Label Studio has SQLite and its own server, with its calls home turned off. Eight workers drive
each in turn, with no time to think. Partwise's figure is all of its processes but the trainers.
"""

import os
import secrets
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import click
import httpx2

from benchmarks.stage import EAGER, own_service, processor_seconds, program, training_idle
from partwise.launcher import free_port
from partwise.loadtest.crowd import Workplace
from partwise.loadtest.run import Load, drive, prepare
from pipeline.evaluation.results import markdown
from pipeline.evaluation.synthetic import synthetic

TASKS, WORKERS = 20_000, 8
CONFIG = (
    '<View><Text name="text" value="$text"/><Choices name="says" toName="text">'
    '<Choice value="yes"/><Choice value="no"/></Choices></View>'
)
ANSWER = {"from_name": "says", "to_name": "text", "type": "choices", "value": {"choices": ["no"]}}
OFFLINE = {
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "LABEL_STUDIO_ENABLE_LEGACY_API_TOKEN": "true",
}


def label_studio(executable: str, seconds: int) -> tuple[float, float]:
    """Cycles a second, and milliseconds of CPU for each."""
    token, port = secrets.token_hex(20), free_port()
    url, headers = f"http://127.0.0.1:{port}", {"Authorization": f"Token {token}"}
    user = ["--username", "benchmark@example.org", "--password", token, "--user-token", token]

    def call(path: str, body: object = None) -> httpx2.Response:
        method, options = "GET" if body is None else "POST", {"timeout": 600, "trust_env": False}
        return httpx2.request(method, f"{url}/api/{path}", json=body, headers=headers, **options)

    def work(until: float) -> int:
        cycles = 0
        while time.monotonic() < until:
            if (task := call(f"projects/{project}/next/")).is_success:
                reply = call(f"tasks/{task.json()['id']}/annotations/", {"result": [ANSWER]})
                cycles += reply.is_success
        return cycles

    with tempfile.TemporaryDirectory() as data:
        place = ["--data-dir", data, "--internal-host", "127.0.0.1", "--port", port]
        command = [executable, "start", "--no-browser", *place, *user]
        with program(command, f"{url}/health", env=os.environ | OFFLINE) as server:
            project = call("projects/", {"title": "Tasks", "label_config": CONFIG}).json()["id"]
            tasks = [{"text": f"Part {number}."} for number in range(TASKS)]
            call(f"projects/{project}/import", tasks).raise_for_status()
            began, before = time.monotonic(), processor_seconds(server)
            with ThreadPoolExecutor(WORKERS) as pool:
                cycles = sum(pool.map(work, [began + seconds] * WORKERS))
            used = processor_seconds(server) - before
            return cycles / (time.monotonic() - began), 1000 * used / cycles


def partwise(seconds: int) -> tuple[float, float]:
    sample = synthetic(TASKS, 10)
    with own_service() as (service, client):
        place = Workplace(
            service.url, prepare(client, sample, 10**6)["invite"], sample.oracle, EAGER
        )
        with training_idle(service):
            load = Load(WORKERS, 1, seconds)
            report = drive(place, load, lambda _: None, service.processor_seconds)
    return report["answers_per_second"], sum(report["server_cpu_ms_per_answer"].values())


@click.command()
@click.argument("executable", type=click.Path(exists=True))
@click.option("--seconds", default=20)
def main(executable: str, seconds: int) -> None:
    found = {"Label Studio": label_studio(executable, seconds), "Partwise": partwise(seconds)}
    rows = [[name, f"{rate:,.1f}", f"{cpu:.2f}"] for name, (rate, cpu) in found.items()]
    click.echo(markdown(["", "Cycles a second", "Server CPU ms"], rows))
    click.echo(f"1/{found['Label Studio'][1] / found['Partwise'][1]:.0f} of the CPU")


if __name__ == "__main__":
    main()
