"""Which overlays there are, by the keys that the window and the command line use."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from fogwalk.arrays import Floats
from fogwalk.engine.replay.moment import Moment
from fogwalk.errors import FogwalkError, suggest
from fogwalk.learning import AlphaVectors, CellMap
from fogwalk.learning.component import Axis
from fogwalk.learning.traces import TRACE_SUFFIX

BY_ACTION: tuple[Axis, ...] = ("observation", "action")
# One overlay of each layer shows at a time. `eyes` hides the truth; a `chart` is beside the map.
Layer = Literal["fill", "arrows", "eyes", "chart"]
_LAYERS: dict[str, Layer] = {
    **dict.fromkeys(("policy", "greedy"), "arrows"),
    **dict.fromkeys(("senses", "seen", "map"), "eyes"),
    "chart": "chart",
}
_OF_WHOLE_EPISODE = {"belief", "memory", "seen"}


@dataclass(frozen=True)
class Overlay:
    key: str
    title: str
    help: str

    @property
    def layer(self) -> Layer:
        return layer_of(self.key)


_ALIASING = Overlay("aliasing", "Lookalikes", "Places that look the same to the agent")
BELIEF = Overlay(
    "belief", "Belief", "Where the agent may be, given this episode's actions and observations"
)
_OWN_BELIEF = Overlay("own-belief", "Its own belief", "Where the agent itself thinks that it is")
_MEMORY = Overlay(
    "memory", "Its memory", "Where it has been when its memory was like this, beside the belief"
)
_ANY_AGENT = [
    Overlay("visits", "Visits", "How often the agent has been in each place"),
    _ALIASING,
    BELIEF,
    Overlay("policy", "Policy", "How likely the agent says it is to take each action"),
    Overlay("greedy", "Greedy policy", "The best action by the agent's table, with every tie"),
    Overlay("seen", "Seen so far", "Only what the agent has sensed in this episode"),
    Overlay("senses", "Senses now", "Only what the agent senses at this step"),
]


def list_overlays(moment: Moment | None) -> list[Overlay]:
    if moment is None:
        return [_ALIASING]
    found = []
    if moment.main_table:
        found.append(Overlay("heat", "Values", "The best entry of its main table"))
        found.append(Overlay("wedges", "Values by action", "Every entry of its main table"))
    for name, axes in axes_of(moment).items():
        if name == trace_table(moment):
            found.append(
                Overlay(
                    "traces",
                    "Traces",
                    "The eligibility traces: actions that would get credit for a reward now",
                )
            )
        elif axes[:1] == ("observation",) or (
            axes[:1] in [("symbol",), ("instance",)] and moment.world.symbols
        ):
            found.append(Overlay(f"heat:{name}", f"{name}: heat map", f"{name}, place by place"))
            if axes == BY_ACTION:
                found.append(Overlay(f"wedges:{name}", f"{name}: wedges", f"{name}, by action"))
    return own_overlays(moment) + found + _ANY_AGENT


def own_overlays(moment: Moment) -> list[Overlay]:
    """Those that show what the agent has in mind, apart from its tables."""
    found = []
    for title, picture in moment.pictures.items():
        if not isinstance(picture, CellMap):
            found.append(Overlay(f"chart:{title}", title, picture.note))
        elif moment.world.grid:
            kind = "map" if picture.names else "picture"
            found.append(Overlay(f"{kind}:{title}", title, picture.note))
    found += [_OWN_BELIEF] * (moment.own_belief is not None)
    return found + [_MEMORY] * (moment.memory_state is not None)


def chosen_overlays(keys: Sequence[str], moment: Moment | None) -> dict[Layer, str]:
    """Those of `keys` that apply, by layer."""
    known = {overlay.key for overlay in list_overlays(moment)} if keys else set()
    return {layer_of(key): key for key in keys if key in known}


def needs_episode(keys: Iterable[str]) -> bool:
    return not _OF_WHOLE_EPISODE.isdisjoint(keys)


def axes_of(moment: Moment) -> dict[str, tuple[Axis, ...]]:
    """The axes of each of a moment's tables and views."""
    return {**moment.axes, **{name: BY_ACTION for name in moment.views if name not in moment.axes}}


def table_of(moment: Moment, name: str) -> Floats:
    return moment.tables[name] if name in moment.axes else moment.views[name]


def trace_table(moment: Moment) -> str | None:
    by_action = (name for name, axes in moment.axes.items() if axes == BY_ACTION)
    return next((name for name in by_action if name.endswith(TRACE_SUFFIX)), None)


def layer_of(key: str) -> Layer:
    return _LAYERS.get(key.partition(":")[0], "fill")


def toggle_overlay(keys: tuple[str, ...], key: str) -> tuple[str, ...]:
    others = tuple(other for other in keys if layer_of(other) != layer_of(key))
    return others if key in keys else (*others, key)


def default_overlays(moment: Moment) -> tuple[str, ...]:
    """What the agent has in mind, on the true map. Failing that, a store is a plain floorplan, and
    elsewhere the tables are all there is to see."""
    own = [
        overlay.key
        for overlay in reversed(own_overlays(moment))  # the first of each layer wins
        if overlay.layer == "fill" or isinstance(moment.pictures[overlay.title], AlphaVectors)
    ]
    if own or moment.world.symbols:
        return tuple({layer_of(key): key for key in own}.values())
    return "heat", "policy"


def check_overlays(keys: Iterable[str], moment: Moment | None) -> None:
    known = [overlay.key for overlay in list_overlays(moment)]
    taken: dict[str, str] = {}
    for key in keys:
        if key not in known:
            subject = "this run" if moment else "a world without an agent"
            raise FogwalkError(f"There is no overlay '{key}' for {subject}. {suggest(key, known)}")
        if (other := taken.setdefault(layer_of(key), key)) != key:
            raise FogwalkError(f"The overlays '{other}' and '{key}' hide each other. Choose one.")
