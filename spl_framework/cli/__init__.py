"""The ``splf`` command. Each command imports the engine only when it runs, so that ``--help`` is quick."""

import atexit
import gc
from typing import Any

import typer
from typer.core import TyperGroup

from spl_framework.cli import check, compare, data, evaluate, new, plugins, predict, reproduce, train
from spl_framework.cli.output import failing_plainly
from spl_framework.cli.spelling import spell_on_standard_streams
from spl_framework.cli.terminal import guarded
from spl_framework.core.errors import SplfError


class Commands(TyperGroup):
    """The built-in commands, and then those of plugins. A plugin's is imported only to run it or show its help."""

    def list_commands(self, ctx: Any) -> list[str]:
        from spl_framework.registry.entries import plugin_names

        return list(dict.fromkeys([*super().list_commands(ctx), *plugin_names("command")]))

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if (built_in := super().get_command(ctx, cmd_name)) or cmd_name not in self.list_commands(ctx):
            return built_in
        from spl_framework.registry.blame import blamed
        from spl_framework.registry.catalogue import load_plugin

        try:
            function = load_plugin("command", cmd_name)
            with blamed("command", cmd_name, "its parameters"):
                return _as_command(cmd_name, guarded(function, prints=True))
        except SplfError as error:
            failure = error

        def broken() -> None:
            """BROKEN: run it to see why."""
            raise failure

        return _as_command(cmd_name, guarded(broken), ignore_unknown_options=True, allow_extra_args=True)


def _as_command(name: str, function: Any, **settings: bool) -> Any:
    single = typer.Typer(add_completion=False, rich_markup_mode=None)
    single.command(name, context_settings=settings)(function)
    return typer.main.get_command(single)


app = typer.Typer(
    cls=Commands,
    help="Train latent structural SVMs by CCCP and self-paced learning. Start with: splf train --task coref",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    train.train,
    predict.predict,
    evaluate.evaluate,
    compare.compare,
    reproduce.reproduce,
    plugins.plugins,
    new.new,
    check.check,
):
    app.command()(guarded(command))
app.add_typer(data.app, name="data")


def main() -> None:
    spell_on_standard_streams()
    atexit.register(gc.freeze)  # Or Python spends a while on collecting what is about to go anyway.
    with failing_plainly():
        app(prog_name="splf")
