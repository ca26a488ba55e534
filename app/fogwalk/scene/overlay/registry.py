"""Which overlays there are, by the keys that the window and the command line use."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal
from weakref import WeakKeyDictionary

from fogwalk.arrays import Floats
from fogwalk.engine.replay.moment import Moment
from fogwalk.errors import FogwalkError, suggest
from fogwalk.learning import Agent, AlphaVectors, CellMap
from fogwalk.learning.component import Axis
from fogwalk.learning.display_names import display_name
from fogwalk.learning.traces import TRACE_SUFFIX
from fogwalk.scene.overlay.truth import holds_values, refusal, value_table

BY_ACTION: tuple[Axis, ...] = ("observation", "action")
# One overlay of each layer shows at a time. `eyes` hides the truth; a `chart` is beside the map.
Layer = Literal["fill", "arrows", "eyes", "chart"]
_LAYERS: dict[str, Layer] = {
    **dict.fromkeys(("policy", "greedy", "optimal-policy"), "arrows"),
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
TRUTHS = {
    key: Overlay(key, title, help)
    for key, title, help in (
        ("optimal", "Optimal values V*", "The best return from each state, if the state is seen"),
        ("optimal-wedges", "Optimal values Q*", "The best return after each action"),
        ("policy-values", "Its policy's true values Vπ", "What its present policy really earns"),
        ("error", "Learned minus true", "How far its values are above or below the true ones"),
        ("wrong", "Wrong greedy actions", "Where its greedy action is not an optimal one"),
        ("optimal-policy", "Optimal policy", "The best actions, if the state is seen"),
    )
}
_listed: WeakKeyDictionary[Moment, list[Overlay]] = WeakKeyDictionary()


def list_overlays(moment: Moment | None) -> list[Overlay]:
    """Each of those that apply, once, and under a title of its own."""
    if moment is None:
        return [_ALIASING]
    if moment not in _listed:  # every frame asks several times
        _listed[moment] = _applying(moment)
    return _listed[moment]


def _applying(moment: Moment) -> list[Overlay]:
    truths = [overlay for key, overlay in TRUTHS.items() if not refusal(key, moment)]
    agents = own_overlays(moment) + _table_overlays(moment)
    titles = [overlay.title for overlay in (*agents, *_ANY_AGENT, *truths)]
    for index, overlay in enumerate(agents):
        if titles.count(overlay.title) > 1 and (name := overlay.key.partition(":")[2]):
            whose = "its own" if name == overlay.title else name
            agents[index] = replace(overlay, title=f"{overlay.title} ({whose})")
    return agents + _ANY_AGENT + truths


def _table_overlays(moment: Moment) -> list[Overlay]:
    found, firsts = [], (plain_table("heat", moment), moment.main_table)
    for name, axes in sorted(axes_of(moment).items(), key=lambda table: table[0] not in firsts):
        words = display_name(name, moment.agent.cls)
        heat, wedges = (listed_key(f"{kind}:{name}", moment) for kind in ("heat", "wedges"))
        if name == trace_table(moment):
            meaning = "The eligibility traces: actions that would get credit for a reward now"
            found.append(Overlay("traces", "Traces", meaning))
        elif axes == BY_ACTION:
            title = "Values" if heat == "heat" and holds_values(name, moment) else words
            found.append(Overlay(heat, title, f"{words}: the largest in each place"))
            found.append(Overlay(wedges, f"{title} by action", f"{words}: every entry"))
        elif axes[:1] == ("observation",) or (
            axes[:1] in [("symbol",), ("instance",)] and moment.world.symbols
        ):
            found.append(Overlay(heat, words, f"{words}, place by place"))
    return found


def plain_table(kind: str, moment: Moment) -> str | None:
    """The table of `heat` or `wedges`, when they name none."""
    return (kind == "heat" and value_table(moment)) or moment.main_table


def listed_key(key: str, moment: Moment | None) -> str:
    """`heat:q` is another name for `heat`, if that shows `q`."""
    kind, _, table = key.partition(":")
    is_plain = moment and kind in ("heat", "wedges") and table == plain_table(kind, moment)
    return kind if is_plain else key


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
    listed = (listed_key(key, moment) for key in keys)
    return {layer_of(key): key for key in listed if key in known}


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
    others = without_layer(keys, layer_of(key))
    return others if key in keys else (*others, key)


def without_layer(keys: tuple[str, ...], layer: Layer) -> tuple[str, ...]:
    return tuple(key for key in keys if layer_of(key) != layer)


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
    has_no_policy = type(moment.learner).policy is Agent.policy
    return "heat", "greedy" if has_no_policy and moment.main_table else "policy"


def check_overlays(keys: Iterable[str], moment: Moment | None) -> None:
    known = [overlay.key for overlay in list_overlays(moment)]
    taken: dict[str, str] = {}
    for key in keys:
        if moment and (reason := refusal(key, moment)):
            raise FogwalkError(f"The overlay '{key}' cannot be shown for this run. {reason}")
        if listed_key(key, moment) not in known:
            subject = "this run" if moment else "a world without an agent"
            raise FogwalkError(f"There is no overlay '{key}' for {subject}. {suggest(key, known)}")
        if (other := taken.setdefault(layer_of(key), key)) != key:
            raise FogwalkError(f"The overlays '{other}' and '{key}' hide each other. Choose one.")
