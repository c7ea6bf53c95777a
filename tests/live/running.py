"""Real `partwise` processes, with their own Redis and Celery."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from partwise import Client
from partwise.launcher import free_port
from tests.support import SPEC, TOKEN, jsonl, rows, until

PARTWISE = [sys.executable, "-m", "partwise"]
ROOT = Path(__file__).parents[2]


def partwise(*arguments, cwd=None, **env):
    command = [*PARTWISE, *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, text=True, timeout=120, cwd=cwd, env={**os.environ, **env}
    )


def group_members(group):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, ProcessLookupError):
            if os.getpgid(process.pid) == group and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


@contextmanager
def own_group(command, **options):
    """A process in a new group, all of which is ended afterwards."""
    with subprocess.Popen(command, start_new_session=True, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(30)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)


@dataclass
class Server:
    process: subprocess.Popen
    folder: Path
    port: int
    banner: str
    operator: Client

    @property
    def url(self):
        return self.operator.url

    def running(self, examples, **spec):
        project = self.operator.create_project(**{**SPEC, **spec})["id"]
        self.operator.import_examples(project, "examples.jsonl", jsonl(examples))
        self.operator.start(project)
        return self.current(project)

    def current(self, project):
        until(lambda: self.operator.project(project)["models_current"])
        return self.operator.project(project)

    def export(self, project, name):
        return rows(b"".join(self.operator.export(project, name)).decode())

    def child(self, word):
        children = psutil.Process(self.process.pid).children()
        return next(child for child in children if word in " ".join(child.cmdline()))


@contextmanager
def up(folder, port=None, token=TOKEN, cwd=None):
    port = port or free_port()
    env = {**os.environ, "PARTWISE_OPERATOR_TOKEN": token, "PARTWISE_TEXT_FEATURES": "tfidf"}
    command = [*PARTWISE, "up", "--data", str(folder), "--port", str(port)]
    with own_group(command, env=env, stdout=subprocess.PIPE, cwd=cwd) as process:
        banner = process.stdout.readline()
        assert banner.startswith("Dashboard: "), banner
        token = token or (folder / "operator-token").read_text().strip()
        with Client(f"http://127.0.0.1:{port}", token) as operator:
            yield Server(process, folder, port, banner, operator)
