"""The commands that only report: list, check and evaluate."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Final

from typer import Option

from fogwalk.cli.lesson import lesson_named, report_on_lesson
from fogwalk.cli.options import Json, RunOptions, WorldOptions, with_options
from fogwalk.cli.output import plain, print_json, print_result, print_rows, tell
from fogwalk.cli.run import arrived, report_notices
from fogwalk.errors import FogwalkError
from fogwalk.formatting import figure

if TYPE_CHECKING:
    from fogwalk.analysis.metrics import Score
    from fogwalk.world import World

_FOLDERS: Final = ("worlds", "agents", "experiments", "saves")
_GOALS_NAMED = 3
_MEASURES = ("value", "goal_rate", "mean_steps", "reward_per_step")


def list_all(as_json: Json = False) -> None:
    """List the worlds, agents, experiments, lessons and example saves."""
    from fogwalk import paths
    from fogwalk.experiment import list_experiments
    from fogwalk.learning import agent_problems, by_family, list_agents
    from fogwalk.lesson.find import list_lessons
    from fogwalk.world import list_worlds

    agents = list_agents()
    families = {title: [a.name for a in members] for title, members in by_family(agents).items()}
    sections: dict[str, dict[str, str]] = {
        "worlds": {name: _about(path) for name, path in list_worlds().items()},
        "agents": {agent.name: agent.labelled(agent.summary) for agent in agents},
        "experiments": {name: _about(path) for name, path in list_experiments().items()},
        "lessons": {name: _about(path) for name, path in list_lessons().items()},
        "saves": {
            path.name: str(path) for path in sorted(paths.bundled("saves").glob("*.fogwalk"))
        },
        "folders": {kind: str(paths.user(kind)) for kind in _FOLDERS},
    }
    tell(agent_problems())
    if as_json:
        params = {agent.name: agent.checked_params({}) for agent in agents}
        titles = {agent.name: agent.title for agent in agents}
        print_json(sections | {"params": params, "titles": titles, "families": families})
        return
    for title, entries in sections.items():
        print("Your folders" if title == "folders" else title.capitalize())
        if title != "agents":
            print_rows(list(entries.items()), indent="  ")
            continue
        width = max(map(len, entries))
        for family, names in families.items():
            print(f"  {family}")
            print_rows([(name.ljust(width), entries[name]) for name in names], indent="    ")


def _about(path: Path) -> str:
    import tomllib

    try:
        fields = tomllib.loads(path.read_text("utf-8-sig")) if path.suffix == ".toml" else {}
    except (OSError, ValueError):
        fields = {}
    return " ".join(str(fields.get("title") or fields.get("description") or path).split())


@with_options
def check(
    options: WorldOptions,
    run: Annotated[
        bool, Option("--run", help="For a lesson: set up every scene, and run its Python files.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Check a world file or a lesson, and say what it holds."""
    if lesson := lesson_named(options):
        report_on_lesson(lesson, run=run, as_json=as_json)
        return
    world = options.world()
    if run:
        raise FogwalkError(f"--run is for lessons, and {options.source} is not one. Leave it out.")
    model = world.model
    tell(world.notes)
    result: dict[str, object] = {
        "name": world.name,
        "states": model.states,
        "actions": model.actions,
        "observations": model.observations,
        "discount": model.discount,
        "step_limit": world.step_limit,
        "goal": _goal(world),
        "shortest_path": world.shortest_path if as_json else _shortest_path(world),
    }
    if world.changes and as_json:
        result["changes"] = [
            {"at_step": step, "states": later.model.states, "shortest_path": later.shortest_path}
            for step, later in world.changes
        ]
    for step, later in () if as_json else world.changes:
        facts = f"{later.model.states:,} states, shortest path {_shortest_path(later)}"
        result[f"after step {step:,}"] = facts
    print_result(result, as_json)


def notes_on_changes(world: "World", step: int) -> list[str]:
    if not (world.changes or world.as_read):
        return []
    return [f"The world changes during a run. These figures are for it as it is at step {step:,}."]


def _goal(world: "World") -> str | None:
    """The goal by the name that it was given, or else by where it is."""
    if world.goal:
        return world.goal
    if world.grid:
        places = [f"{x},{y}" for y, x in zip(*world.grid.goal.nonzero(), strict=True)]
    else:
        outcomes = world.model.outcomes
        reached = sorted(set(outcomes.next_state[outcomes.reaches_goal].tolist()))
        places = [world.model.state_names[state] for state in reached]
    more = f" and {len(places) - _GOALS_NAMED:,} more" if len(places) > _GOALS_NAMED else ""
    return "; ".join(places[:_GOALS_NAMED]) + more or None


def _shortest_path(world: "World") -> str:
    if world.shortest_path is None:
        return "none"
    model = world.model
    needs = []
    if len(set(world.steps_to_goal[model.start > 0].tolist())) > 1:
        needs.append("from the nearest start")
    if (model.outcomes.probability < 1).any():
        needs.append("if every random move goes well")
    return ", ".join([plain(world.shortest_path), *needs])


@with_options
def evaluate(
    options: RunOptions,
    horizon: Annotated[
        int | None, Option(min=1, help="Cut episodes after this many steps.")
    ] = None,
    greedy: Annotated[bool, Option("--greedy", help="Score the greedy policy.")] = False,
    trials: Annotated[
        int, Option(min=2, help="Episodes to play, if the score cannot be exact.")
    ] = 1000,
    as_json: Json = False,
) -> None:
    """Score what a run's agent does, exactly where possible. For a world, the uniform policy."""
    from fogwalk.analysis import baselines
    from fogwalk.analysis.best_possible import BestPossible
    from fogwalk.analysis.metrics import TITLES, measure_text
    from fogwalk.cli.interrupts import wait_for

    if greedy and not options.names_a_run:
        raise FogwalkError("--greedy needs a run. Name a save, or add --agent and --at.")
    run = arrived(options) if options.names_a_run else None
    world = run.world if run else options.world()
    score = None
    if run:
        scoring = partial(run.score, trials, horizon, greedy)
        score = wait_for(scoring, lambda finished: ("Scoring", finished / trials or None))
        report_notices(run)
    horizon = horizon or (score.cut_at if score else None)  # so that the rows can be compared
    yardsticks = wait_for(
        lambda _: baselines.yardsticks(world, horizon), lambda _: ("Solving the model", None)
    )
    label = "uniform policy"
    if run:
        label = f"{run.agent.labelled(run.spec.title)}, {'greedy' if greedy else 'as it acts'}"
    score = score or yardsticks.uniform
    tell([*world.notes, *notes_on_changes(world, run.steps if run else 0)])
    tell([*(f"{label}: {note}" for note in score.notes), *yardsticks.notes])

    def with_best_possible() -> baselines.Yardsticks:
        best = BestPossible(world, horizon, yardsticks)
        return wait_for(lambda _: best.search(), lambda _: ("Bounding the best return", None))

    if as_json:
        found = with_best_possible()
        tell(found.notes[len(yardsticks.notes) :])
        print_json(score.as_json() | {"horizon": horizon, "yardsticks": found.as_json()})
        return
    scores = {
        label: score,
        "uniform policy": yardsticks.uniform,
        "best memoryless": yardsticks.best_memoryless,
        "state visible": yardsticks.state_visible,
    }
    measures = [each for each in _MEASURES if each != "goal_rate" or world.shortest_path]
    rows = [
        (
            name,
            *(measure_text(measure, getattr(each, measure)) for measure in measures),
            _method(each),
        )
        for name, each in scores.items()
        if each
    ]
    print_rows([("", *(TITLES[measure].lower() for measure in measures), "found by"), *rows])
    print("best: by discounted return; by another measure, other policies may do better")
    if world.shortest_path:
        print("shortest path:", _shortest_path(world))
    uncut = f"never cut, though a run cuts them after {world.step_limit:,} steps"
    print("episodes:", f"cut after {horizon:,} steps" if horizon else uncut, flush=True)
    # Last, so that nothing above waits for the solver.
    found = with_best_possible()
    if band := found.best_possible:
        command = "fogwalk solve" + f" --horizon {horizon}" * bool(horizon)
        remedy = f"; `{command}` narrows this" if " to " in str(band) else ""
        print(f"best possible: a discounted return of {band}{remedy}", flush=True)
    tell(found.notes[len(yardsticks.notes) :])


def _method(score: "Score") -> str:
    return (
        "exact solution" if score.is_exact else f"{score.method}, return ± {figure(score.error, 2)}"
    )
