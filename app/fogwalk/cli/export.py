"""The commands that write a file: render, export, convert and new."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from fogwalk.cli.options import AgentName, Memory, RunOptions, WorldOptions, resumed, with_options
from fogwalk.cli.output import Force, tell
from fogwalk.cli.run import arrived, report_notices
from fogwalk.errors import FogwalkError

_PRINT_WIDTH, _ANIMATION_WIDTH = 3000, 900


class Starter(StrEnum):
    WORLD = "world"
    STORE = "store"
    AGENT = "agent"
    EXPERIMENT = "experiment"
    LESSON = "lesson"


class ThemeName(StrEnum):
    LIGHT = "light"
    DARK = "dark"


@with_options
def render(
    options: RunOptions,
    out: Annotated[Path, Option(metavar="FILE", help="A .png, or a .gif of one episode.")],
    overlay: Annotated[
        list[str] | None, Option(help="Such as heat, policy, belief or seen. Repeatable.")
    ] = None,
    theme: Annotated[ThemeName, Option()] = ThemeName.LIGHT,
    width: Annotated[int | None, Option(help="In pixels: 3000 for PNG, 900 for GIF.")] = None,
    force: Force = False,
) -> None:
    """Draw a world or a run."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    from fogwalk.cli.interrupts import wait_for
    from fogwalk.overwrite_guard import check_not_input
    from fogwalk.scene.export import check_picture, export_gif, export_png, export_present

    kind, overlays = out.suffix.lower(), overlay or []
    if kind not in (".png", ".gif"):
        raise FogwalkError(f"Cannot render to {out}. End the name with .png or .gif.")
    if not force:
        check_not_input(out, options.source, options.tables_from, options.transfer_from)
    width = width or (_PRINT_WIDTH if kind == ".png" else _ANIMATION_WIDTH)
    if kind == ".png" and not (options.names_a_run or overlays):
        check_picture(out, world := options.world(), width, force)
        export_png(out, world, theme=theme, width=width, force=force)
        return
    run = options.run()
    check_picture(out, run.world, width, force)
    arrived(options, run)
    look: dict[str, Any] = {"overlays": overlays, "theme": theme, "width": width, "force": force}
    if kind == ".gif":
        wait_for(
            lambda stop: export_gif(out, run, progress=stop, **look),
            lambda _: ("Drawing an episode", None),
        )
    else:
        export_present(out, run, **look)
    report_notices(run)


def export(
    save: Annotated[Path, Argument(metavar="SAVE")],
    out: Annotated[Path, Option(metavar="FILE", help="A .csv of the tables, or an .npz of all.")],
    curve: Annotated[bool, Option("--curve", help="The learning curve, not the tables.")] = False,
    agent: AgentName = None,
    memory: Memory = None,
    force: Force = False,
) -> None:
    """Write a save's tables or learning curve for other tools."""
    from fogwalk.engine.export import export_tables

    run = resumed(save, agent, memory)
    export_tables(run, out, "curve" if curve else "tables", force=force)
    report_notices(run)


@with_options
def convert(
    options: WorldOptions,
    out: Annotated[Path, Option(metavar="FILE", help="A .pomdp, .toml or .tables file.")],
    force: Force = False,
) -> None:
    """Write a world in another format."""
    from fogwalk.world.convert import convert_world

    world = options.world()
    tell(world.notes)
    convert_world(world, out, force=force)


def new(
    kind: Starter,
    path: Path,
    seed: Annotated[int, Option(min=0, help="For a store: which layout.")] = 0,
    force: Force = False,
) -> None:
    """Write a commented file to start from."""
    from fogwalk.files import replacing
    from fogwalk.formatting import command_text
    from fogwalk.overwrite_guard import Kept, is_vacant

    suffix = ".py" if kind is Starter.AGENT else ".toml"
    path = path if path.suffix == suffix else path.with_name(path.name + suffix)

    def approve(draft: Path) -> None:
        if not (force or is_vacant(path) or path.read_bytes() == draft.read_bytes()):
            raise Kept(path, "it already exists")

    with replacing(path, approve) as file:
        file.write(_starter_text(kind, path, seed).encode())
    next_step = {
        Starter.AGENT: "open cliff --agent",
        Starter.EXPERIMENT: "experiment --out results",
    }
    tell([f"Wrote {path}. Try: fogwalk {next_step.get(kind, 'open')} {command_text([str(path)])}"])


def _starter_text(kind: Starter, path: Path, seed: int) -> str:
    if kind is Starter.AGENT:
        from fogwalk.learning.starter import starter_agent

        return starter_agent(path.stem)
    if kind is Starter.EXPERIMENT:
        from fogwalk.experiment import starter_text

        return starter_text()
    if kind is Starter.LESSON:
        from fogwalk.lesson.find import starter_lesson

        return starter_lesson()
    from fogwalk.world import stores
    from fogwalk.world.formats import starter

    return stores.store_text(seed) if kind is Starter.STORE else starter.starter_text(path.stem)
