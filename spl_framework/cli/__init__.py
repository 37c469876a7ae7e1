"""The ``splf`` command. Each command imports the engine only when it runs, so that ``--help`` is quick."""

import typer

from spl_framework.cli import check, compare, data, evaluate, new, plugins, predict, reproduce, train
from spl_framework.cli.terminal import guarded

app = typer.Typer(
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
    app(prog_name="splf")
