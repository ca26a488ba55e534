"""Changing the world under the runs on show, as one thing to undo."""

from collections.abc import Callable
from functools import partial

from fogwalk.engine import Run
from fogwalk.engine.replay.interventions import CannotCarry
from fogwalk.window.session.restart import restart, switch_world
from fogwalk.window.session.ui_queue import Failed
from fogwalk.window.workbench import WATCH, Workbench
from fogwalk.world import World
from fogwalk.world.settings import with_settings, with_settings_of


def set_world_number(bench: Workbench, name: str, value: float) -> None:
    """As a slider does. Back at the file's own value, the file rules again."""

    def change(run: Run) -> None:
        is_own = value == run.world.settings.get(name)
        run.change_world(with_settings(run.world, {name: None if is_own else value}))

    def refuse(error: Exception) -> None:
        if not isinstance(error, CannotCarry):
            return bench.report(error)
        return bench.messages.toast(str(error), "warning")

    bench.session.intervene(change, pause=False, failed=refuse)


def take_saved_file(
    bench: Workbench, world: World, then: Callable[[], None], failed: Failed
) -> None:
    def afresh() -> None:
        restart(
            bench,
            lambda specs: [spec.in_world(world) for spec in specs],
            carry=True,
            then=then,
            failed=failed,
        )

    _take_edit(bench, lambda: world, then, afresh, failed)


def try_drawing(bench: Workbench, load: Callable[[], World]) -> None:
    """From the editor, which holds the world that is being watched."""

    def watch() -> None:
        bench.mode = WATCH
        bench.session.play()

    afresh = partial(switch_world, bench, load, carry=True, then=bench.session.play)
    _take_edit(bench, load, watch, afresh, bench.report_file_error)


def _take_edit(
    bench: Workbench,
    load: Callable[[], World],
    then: Callable[[], None],
    afresh: Callable[[], None],
    failed: Failed,
) -> None:
    loaded: list[World] = []

    def change(run: Run) -> None:
        loaded[:] = loaded or [load()]
        world = with_settings_of(run.world, loaded[0], run.steps)
        if world.source != run.world.source:
            run.change_world(world)

    def go_on(_: None) -> None:
        steps = bench.session.moment.steps if bench.session.moment else 0
        if past := [step for step, _ in loaded[0].changes if step <= steps]:
            words = f"The world is as the file's change at step {past[-1]:,} leaves it."
            bench.messages.toast(f"{words} Press Reset to begin with the first map.")
        then()

    def give_up(error: Exception) -> None:
        if isinstance(error, CannotCarry):
            bench.messages.toast(f"The run cannot go on in this world. {error}", "warning")
            afresh()
        elif failed:
            failed(error)

    if bench.session.is_stuck:
        afresh()
    else:
        bench.session.intervene(change, pause=False, then=go_on, failed=give_up)
