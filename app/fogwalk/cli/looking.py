"""The commands that only report: list, check and evaluate."""

from typing import Annotated, Any

from typer import Option

from fogwalk.cli.options import Json, RunOptions, WorldOptions, with_options
from fogwalk.cli.output import plain, print_json, print_result, print_rows, tell
from fogwalk.cli.running import arrived
from fogwalk.errors import FogwalkError

_MEASURES = ("value", "goal_rate", "mean_steps", "reward_per_step")


def list_all(as_json: Json = False) -> None:
    """List the worlds, agents, experiments and example saves."""
    from fogwalk import folders
    from fogwalk.experiment import list_experiments
    from fogwalk.learning import agent_problems, list_agents
    from fogwalk.world import list_worlds

    agents = list_agents()
    sections: dict[str, dict[str, str]] = {
        "worlds": {name: _about(path) for name, path in list_worlds().items()},
        "agents": {agent.name: agent.summary for agent in agents},
        "experiments": {name: _about(path) for name, path in list_experiments().items()},
        "saves": {
            path.name: str(path) for path in sorted(folders.bundled("saves").glob("*.fogwalk"))
        },
        "folders": {kind: str(folders.user(kind)) for kind in ("worlds", "agents", "saves")},
    }
    tell(agent_problems())
    if as_json:
        print_json(
            sections | {"params": {agent.name: agent.checked_params({}) for agent in agents}}
        )
        return
    for title, entries in sections.items():
        print("Your folders" if title == "folders" else title.capitalize())
        print_rows(list(entries.items()), indent="  ")


def _about(path: Any) -> str:
    import tomllib

    try:
        fields = tomllib.loads(path.read_text("utf-8-sig")) if path.suffix == ".toml" else {}
    except (OSError, ValueError):
        fields = {}
    return " ".join(str(fields.get("title") or fields.get("description") or path).split())


@with_options
def check(options: WorldOptions, as_json: Json = False) -> None:
    """Check a world file, and say what it holds."""
    world = options.world()
    model = world.model
    tell(world.notes)
    result = {
        "name": world.name,
        "states": model.states,
        "actions": model.actions,
        "observations": model.observations,
        "discount": model.discount,
        "step_limit": world.step_limit,
        "goal": world.goal,
        "shortest_path": world.shortest_path,
    }
    print_result(result, as_json)


@with_options
def evaluate(
    options: RunOptions,
    horizon: Annotated[
        int | None, Option(min=1, help="Cut episodes after this many steps.")
    ] = None,
    greedy: Annotated[bool, Option("--greedy", help="Score the greedy policy.")] = False,
    as_json: Json = False,
) -> None:
    """Score a run's policy exactly. For a world alone, the uniform policy."""
    from fogwalk import analysis
    from fogwalk.cli.waiting import wait_for

    if options.names_a_run:
        run = arrived(options)
        world, policy = run.world, run.policy(greedy)
        label = f"{run.agent.name}, {'greedy' if greedy else 'as it acts'}"
        if not run.moment().can_be_scored_exactly:
            tell([f"{run.agent.name} has memory or phases: this scores a frozen view of it."])
    elif greedy:
        raise FogwalkError("--greedy needs a run. Name a save, or add --agent and --at.")
    else:
        world, policy, label = options.world(), None, "uniform policy"

    def solve(_: object) -> tuple[analysis.Score, analysis.Yardsticks]:
        known = analysis.yardsticks(world, horizon)
        return known.uniform if policy is None else analysis.evaluate(world, policy, horizon), known

    score, yardsticks = wait_for(solve, lambda: ("Solving the model", None))
    tell(dict.fromkeys([*world.notes, *score.notes, *yardsticks.notes]))
    if as_json:
        print_json(score.as_json() | {"yardsticks": yardsticks.as_json()})
        return
    scores = {
        label: score,
        "uniform policy": yardsticks.uniform,
        "best memoryless found": yardsticks.best_memoryless,
        "state visible": yardsticks.state_visible,
    }
    rows = [
        (name, *(plain(getattr(each, measure)) for measure in _MEASURES))
        for name, each in scores.items()
        if each
    ]
    print_rows([("", *(measure.replace("_", " ") for measure in _MEASURES)), *rows])
    print("shortest path:", plain(yardsticks.shortest_path))
