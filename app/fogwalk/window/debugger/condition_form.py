"""A form that writes a breakpoint's condition, so that nobody need learn the wording."""

from collections.abc import Mapping, Sequence

from imgui_bundle import imgui

from fogwalk.engine import Moment
from fogwalk.engine.debug.breakpoints import BETWEEN_RUNS, FORMS, chooses_by_main_table
from fogwalk.learning.display_names import display_name
from fogwalk.scene.overlay.places import Place, appearance, carrying, load_of, place_of, row_at
from fogwalk.window.ui import style, widgets

KINDS = {
    "goal": "It reaches the goal",
    "timeout": "An episode reaches the step limit",
    "reward": "It gets a reward",
    "episode": "An episode ends",
    "explored": "It explores",
    "action": "It takes an action",
    "at": "It acts from a place",
    "enter": "It enters a place",
    "observe": "It makes an observation",
    "history": "It has a certain history",
    "sight": "It sees a symbol",
    "number": "One of its numbers…",
    "entry": "A table entry…",
    "greedy": "A place's best action changes",
    "runs differ": "The two runs first move differently",
    "tables differ": "The two runs' tables first differ",
    "typed": "A condition that I type",
}
_COMPARISONS = (">", ">=", "<", "<=", "=", "!=")
_MOST_LISTED = 100  # more names than this are typed, not chosen


class ConditionForm:
    def __init__(self) -> None:
        self.kind = "goal"
        self.condition = ""
        self._joined: list[str] = []  # conditions that must hold at the same step as this one
        self._answers: dict[tuple[str, str], str] = {}  # by kind and field
        self._filled_from: object = None
        self._is_sent = False

    def start_afresh(self, added: str) -> None:
        if added == self.condition:
            self._joined = []

    def draw(self, moment: Moment, selected: Place | None, is_comparing: bool) -> bool:
        """Returns whether Enter was pressed in a field."""
        if self._filled_from != (subject := (moment.world, moment.memory, selected)):
            self._filled_from, self._answers = subject, {}  # the fields follow the selection
        lacking = {
            "history": not moment.memory,
            "sight": not moment.world.symbols,
            "number": not moment.numbers,
            "entry": not moment.axes,
            "greedy": not moment.main_table,
            "explored": not chooses_by_main_table(moment),
            **dict.fromkeys(BETWEEN_RUNS, not is_comparing or self._joined),
        }
        kinds = [kind for kind in KINDS if not lacking.get(kind)]
        self._draw_joined()
        imgui.set_next_item_width(-imgui.FLT_MIN)
        kind = self.kind if self.kind in kinds else kinds[0]
        self.kind = widgets.choice("Kind", kind, kinds, KINDS, "The kind of breakpoint")
        self._is_sent = False
        place = selected if selected and selected.states else place_of(moment.world, moment.state)
        written = " ".join(self._write(moment, place).split())
        self.condition = " and ".join(dict.fromkeys(filter(None, [*self._joined, written])))
        if self.kind == "typed":
            widgets.note(f"Such as: {FORMS}")
        else:
            widgets.text(self.condition, style.theme.muted, "mono", style.SMALL)
        tip = "Keep this condition, and choose another that must hold at the same step"
        can_join = bool(written) and self.kind not in BETWEEN_RUNS and written not in self._joined
        if widgets.button("And also…", tip, symbol="link", emphasis="quiet", enabled=can_join):
            self._joined.append(written)
        return self._is_sent

    def _draw_joined(self) -> None:
        for at, condition in enumerate(self._joined.copy()):
            side = imgui.get_frame_height() + style.px(4)
            imgui.align_text_to_frame_padding()
            room = imgui.get_content_region_avail().x - side - style.px(8)
            imgui.text_unformatted(widgets.shortened(f"{condition} and", room))
            widgets.align_right(side)
            if widgets.button(
                f"Drop condition {at + 1}", symbol="xmark", emphasis="quiet", compact=True
            ):
                self._joined.remove(condition)

    def _write(self, moment: Moment, place: Place) -> str:
        model = moment.world.model
        here = carrying(moment.world, place.states, load_of(moment.world, moment.state))[0]
        state = moment.state if model.terminal[here] and moment.memory else here
        match self.kind:
            case "reward":
                return f"reward {self._test(('!=', *_COMPARISONS[:-1]))}"
            case "episode":
                # Kept from the first time, or it would count on under the cursor while playing.
                return f"episode {self._type('Number', str(moment.episodes + 1))}"
            case "action":
                return f"action {self._pick('Action', model.action_names)}"
            case "at" | "enter":
                return f"{self.kind} {self._type('Place', place.name)}"
            case "observe":
                seen = appearance(moment.world).seen_in(here)[0][0]
                return f"observe {self._pick('Seen', model.observation_names, seen)}"
            case "history":
                return f"observe {self._pick_row('History', moment, state)}"
            case "sight":
                return f"sight {self._pick('Symbol', moment.labels('symbol'))}"
            case "number":
                name = self._pick_attribute("Number", list(moment.numbers), moment)
                return f"{name} {self._test(('changes', *_COMPARISONS))}"
            case "entry":
                table = self._pick_attribute("Table", list(moment.axes), moment)
                index = [
                    self._pick_row(
                        f"{'History' if moment.memory else 'Observation'}##{at}", moment, state
                    )
                    if axis == "observation"
                    else self._pick(f"{axis.title()}##{at}", moment.labels(axis))
                    for at, axis in enumerate(moment.axes[table])
                ]
                return f"{table}({' '.join(index)}) {self._test(('changes', *_COMPARISONS))}"
            case "greedy" if moment.memory:
                return f"greedy {self._pick_row('History', moment, state)} changes"
            case "greedy":
                return f"greedy {self._type('Place', place.name)} changes"
            case "typed":
                return self._type("When", "")
        return self.kind

    def _test(self, tests: Sequence[str]) -> str:
        _caption("Test")
        known = self._answers.get((self.kind, "Test"), tests[0])
        if known != "changes":
            imgui.set_next_item_width(widgets.share_of_row(2))
        test = self._answers[self.kind, "Test"] = widgets.choice("Test", known, tests)
        if test == "changes":
            return test
        imgui.same_line()
        imgui.set_next_item_width(-imgui.FLT_MIN)
        return f"{test} {self._field('Level', '0')}"

    def _pick_row(self, label: str, moment: Moment, state: int) -> str:
        is_answered = (self.kind, label) in self._answers
        first = 0 if is_answered else row_at(moment, state)
        return self._pick(label, moment.labels("observation"), first)

    def _pick_attribute(self, label: str, names: Sequence[str], moment: Moment) -> str:
        titles = {name: display_name(name, moment.agent.cls) for name in names}
        return self._pick(label, names, titles=titles)

    def _pick(
        self, label: str, names: Sequence[str], first: int = 0, titles: Mapping[str, str] = {}
    ) -> str:
        if not 0 < len(names) <= _MOST_LISTED:
            return self._type(label, names[first] if names else "0")
        _caption(label)
        known = self._answers.get((self.kind, label), "")
        chosen = widgets.choice(label, known if known in names else names[first], names, titles)
        self._answers[self.kind, label] = chosen
        return chosen

    def _type(self, label: str, first: str) -> str:
        _caption(label)
        return self._field(label, first)

    def _field(self, label: str, first: str) -> str:
        _, text = imgui.input_text(f"##{label}", self._answers.get((self.kind, label), first))
        self._is_sent |= imgui.is_item_deactivated() and imgui.is_key_pressed(imgui.Key.enter)
        self._answers[self.kind, label] = text
        return text


def _caption(label: str) -> None:
    widgets.field(label.partition("##")[0], width=88)
