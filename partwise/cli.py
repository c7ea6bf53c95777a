"""The `partwise` command."""

from importlib import import_module
from typing import Any

import click

from pipeline.errors import PartwiseError

#: The commands in each module of `partwise.commands`. Only the one that runs is imported, since
#: scikit-learn and Celery take longer to load than some commands take in all.
MODULES = {
    "serve": "up demo install-redis web celery beat",
    "operate": "create forecast start pause archive budget status set invite add-label edit-label",
    "files": "import export predict",
    "quality": "workers ban reinstate revoke gold stop-label resume-label audit",
    "review": "review browse rule judge-report models rollback unpin",
    "pay": "panel shifts payout payouts",
    "keep": "backup restore rebuild",
    "load": "loadtest",
    "lab": "simulate reproduce",
    "aggregate": "aggregate",
}
HOMES = {name: module for module, names in MODULES.items() for name in names.split()}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(HOMES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in HOMES:
            return None
        defined = vars(import_module(f"partwise.commands.{HOMES[cmd_name]}")).values()
        return next(c for c in defined if isinstance(c, click.Command) and c.name == cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        """An error that is meant for the user is one line, without a traceback."""
        try:
            return super().invoke(ctx)
        except PartwiseError as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            raise  # Click ends quietly on this one, as for `| head`.
        except OSError as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=Commands)
@click.version_option(package_name="partwise")
def main() -> None:
    """Label a collection with many labels for the least money."""
