"""The commands, in the order that `--help` lists them."""

import gc
from collections.abc import Callable
from typing import Annotated

import typer

from fogwalk.cli import export, info, run
from fogwalk.cli.experiment import experiment
from fogwalk.cli.solve import solve

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


@app.callback(invoke_without_command=True)
def window(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """A workbench for agents that see only part of their world. With no command, the window."""
    if version:
        from importlib import metadata

        print("Fogwalk", metadata.version("fogwalk"))
        raise typer.Exit
    if context.invoked_subcommand not in (None, "open", "experiment"):
        gc.set_threshold(50_000)  # collecting during imports takes a tenth of a short command
    if context.invoked_subcommand is None:
        from fogwalk.window import open_window

        open_window()


_COMMANDS: dict[str, Callable[..., None]] = {
    "open": run.open_run,
    "list": info.list_all,
    "check": info.check,
    "train": run.train,
    "evaluate": info.evaluate,
    "solve": solve,
    "trace": run.trace,
    "render": export.render,
    "export": export.export,
    "convert": export.convert,
    "experiment": experiment,
    "new": export.new,
}
for name, command in _COMMANDS.items():
    app.command(name)(command)
