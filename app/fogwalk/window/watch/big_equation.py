"""The last step and its main equation, large enough for a lecture hall."""

from imgui_bundle import imgui

from fogwalk.engine import Explanation
from fogwalk.formatting import figure
from fogwalk.learning.equation import Equation
from fogwalk.window.session.run_view import RunView
from fogwalk.window.session.session import Session
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.equation import draw_equation, equation_height, largest_size
from fogwalk.window.watch.captions import run_names

_LARGEST = 34
_MOST_CHANGES = 3  # in place of a rule
_TEXT_SIZES = (style.TITLE, style.LARGE, style.BODY, style.SMALL)


class BigEquation:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._sized: tuple[object, Equation | None, float] = (None, None, _LARGEST)

    def draw(self, view: RunView) -> None:
        story, views = self._session.explanation, self._session.views
        if not view.moment.steps:
            self._say("No step has been taken yet. Enter takes one, and Space plays.")
        elif story is None and view.needs_replay and not self._session.is_racing:
            self._say("The equation appears at the next step. Enter takes one.")
        elif story:
            whose = f"{run_names(views)[views.index(view)]}, step" if len(views) > 1 else "Step"
            # An agent that has the model works from that, and the move would only mislead.
            event = "" if view.moment.agent.cls.given_model else f": {_event(story)}"
            self._say(f"{whose} {story.step:,}{event}")
            if story.equations:
                self._draw_equation(view, story.equations[0])
            else:
                lines = story.rule or [str(change) for change in story.changes[:_MOST_CHANGES]]
                words = "\n".join(lines) or "No table entry changed."
                room = imgui.get_content_region_avail()
                widgets.text(words, size=widgets.fitted(words, _TEXT_SIZES, room.x, room.y)[0])

    def _say(self, words: str) -> None:
        widgets.text(words, style.theme.muted)

    def _draw_equation(self, view: RunView, equation: Equation) -> None:
        """A rule keeps the smallest size that it has needed, so that it does not throb."""
        room, (was, last, size) = imgui.get_content_region_avail(), self._sized
        setting = (view.serial, equation.symbols, room.x, style.scale)
        if (setting, equation) != (was, last):
            size = largest_size(equation, room.x, room.y, size if setting == was else _LARGEST)
            self._sized = setting, equation, size
        spare = room.y - equation_height(equation, size, room.x)
        imgui.set_cursor_pos_y(imgui.get_cursor_pos_y() + max(0.0, spare) // 2)
        draw_equation(equation, size, centred=True)


def _event(story: Explanation) -> str:
    manner = f" ({story.manner})" * (story.manner in ("explored", "steered"))
    return (
        f"at {story.state}, the action “{story.action}”{manner} led to {story.next_state}, "
        f"with reward {figure(story.reward)}"
    )
