"""Commands that run the service, whole or a role at a time."""

import tempfile
from contextlib import suppress
from pathlib import Path

import click

from partwise import redis_server, roles
from partwise.commands.common import DEFAULT_DATA, FOLDER
from partwise.launcher import Interrupted, Service
from workers.app import QUEUES

host_option = click.option(
    "--host", default="127.0.0.1", show_default=True, help="Address to serve on."
)
port_option = click.option("--port", default=8000, type=click.IntRange(1, 65535), show_default=True)
install_option = click.option(
    "--install-redis", is_flag=True, help="Install Redis if it is missing."
)


@click.command()
@click.option("--data", default=DEFAULT_DATA, type=FOLDER, show_default=True, help="Data folder.")
@host_option
@port_option
@install_option
def up(data: Path, host: str, port: int, install_redis: bool) -> None:
    """Run Redis, the web server and Celery until stopped."""
    with suppress(Interrupted), Service(data, host, port, install_redis) as service:
        click.echo(f"Dashboard: {service.dashboard_link()}")
        click.echo(f"Data and logs are in {service.folder}. Press Ctrl-C to stop.")
        while True:
            service.watch(0.5)


@click.command()
@click.option("--data", type=FOLDER, help="Keep the data here, and not in a temporary folder.")
@host_option
@port_option
@install_option
@click.option(
    "--answers",
    default=2000,
    type=click.IntRange(1, 20_000),
    show_default=True,
    help="Answers that the simulated crowd gives.",
)
@click.option(
    "--rate",
    default=25.0,
    type=click.FloatRange(min=0.1),
    show_default=True,
    help="Its answers a second.",
)
@click.option("--exit", "leave", is_flag=True, help="Stop when the simulated crowd is done.")
def demo(
    data: Path | None,
    host: str,
    port: int,
    install_redis: bool,
    answers: int,
    rate: float,
    leave: bool,
) -> None:
    """Run a sample project with a simulated crowd that you can join."""
    from partwise.demo import run_demo

    with (
        suppress(Interrupted),
        tempfile.TemporaryDirectory(prefix="partwise-demo-") as scratch,
        Service(data or Path(scratch), host, port, install_redis) as service,
    ):
        run_demo(service, answers, rate)
        if not leave:
            click.echo("The rest of the budget is yours: open the worker link. Ctrl-C stops.")
        while not leave:
            service.watch(0.5)


@click.command("install-redis")
def install_redis() -> None:
    """Install Redis if it is missing, and print its path."""
    click.echo(redis_server.find(install=True))


@click.command()
@host_option
@port_option
@click.option("--processes", default=1, type=click.IntRange(1), show_default=True)
def web(host: str, port: int, processes: int) -> None:
    """Run the web server alone."""
    roles.web(host, port, processes)


@click.command()
@click.option(
    "--queue",
    "queues",
    multiple=True,
    default=QUEUES,
    type=click.Choice(QUEUES),
    help="A queue to serve; repeat for more. All by default.",
)
@click.option("--concurrency", default=2, type=click.IntRange(1), show_default=True)
def celery(queues: tuple[str, ...], concurrency: int) -> None:
    """Run a Celery worker alone."""
    roles.celery(queues, concurrency)


@click.command()
def beat() -> None:
    """Run Celery's scheduler alone. A deployment needs one."""
    roles.beat()
