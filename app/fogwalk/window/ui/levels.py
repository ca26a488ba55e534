"""The labels of a plot's yardsticks. They stand in a margin, where no curve can run into them."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from imgui_bundle import imgui

from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.axes import Axis
from fogwalk.window.ui.style import px

if TYPE_CHECKING:
    from fogwalk.analysis.baselines import Band

_WIDEST_SHARE = 0.26  # of the room for the plot and its margin
_WIDEST, _LEADER, _GAP = 160, 12, 6


class Label(NamedTuple):
    words: str
    share: float  # of the way up the axis; outside 0 to 1 for a level that is off the scale


class Levels(NamedTuple):
    lines: Mapping[str, float] = {}
    best: "Band | None" = None

    @property
    def values(self) -> list[float]:
        return [*self.lines.values(), *(self.best or ())]

    def labels(self, axis: Axis) -> list[Label]:
        """From the top down. One that is off the scale points there, and gives its value."""
        labels = []
        for name, value in self.lines.items():
            if math.isfinite(value):
                share = _share(axis, value)
                labels.append(
                    Label(name if 0 <= share <= 1 else f"{name} {axis.text(value)}", share)
                )
        if self.best:
            lower, upper = (_share(axis, bound) for bound in self.best)
            middle = min(max((max(lower, 0) + min(upper, 1)) / 2, lower), upper)
            labels.append(Label(f"best possible {self.best}", middle))
        return [
            Label("↑ " * (share > 1) + "↓ " * (share < 0) + words, share)
            for words, share in sorted(labels, key=lambda label: -label.share)
        ]


def _share(axis: Axis, value: float) -> float:
    share = float(axis.shares(value))
    return -1.0 if math.isnan(share) else share  # below 0 on a logarithmic axis


def margin_width(labels: Sequence[Label], room: float) -> float:
    widest = max(
        (imgui.calc_text_size(label.words).x + px(_LEADER + 2) for label in labels), default=0
    )
    return round(min(widest, px(_WIDEST), room * _WIDEST_SHARE))


def draw_labels(labels: Sequence[Label], low: imgui.ImVec2, high: imgui.ImVec2) -> None:
    """Between two corners of the margin, each as near to its line as the others allow."""
    wrap, room = max(high.x - low.x - px(_LEADER), 1), high.y - low.y
    texts = [label.words for label in labels]
    heights = [imgui.calc_text_size(words, wrap_width=wrap).y for words in texts]
    if sum(heights) > room:
        texts = [
            widgets.shortened(words, wrap) for words in texts[: int(room // imgui.get_font_size())]
        ]
        heights = [imgui.get_font_size()] * len(texts)
    gap = min(px(_GAP), (room - sum(heights)) / max(len(heights), 1))
    heights = [height + gap for height in heights]
    wanted = [high.y - room * min(max(label.share, 0), 1) for label in labels[: len(texts)]]
    draw, colour = imgui.get_window_draw_list(), style.packed(style.theme.muted)
    font = imgui.get_font(), imgui.get_font_size()
    for at, top in enumerate(kept_apart(wanted, heights, low.y, high.y)):
        draw.add_text(*font, (low.x + px(_LEADER), round(top + gap / 2)), colour, texts[at], wrap)
        if 0 <= labels[at].share <= 1:
            draw.add_line(
                (low.x, wanted[at]), (low.x + px(_LEADER - 3), top + heights[at] / 2), colour
            )
    if labels and imgui.is_window_hovered() and imgui.is_mouse_hovering_rect(low, high):
        widgets.show_tooltip("\n".join(label.words for label in labels))


def kept_apart(
    middles: Sequence[float], heights: Sequence[float], top: float, bottom: float
) -> list[float]:
    """The tops of boxes that keep their order and do not overlap, given that all of them fit."""
    tops = []
    for middle, height in zip(middles, heights, strict=True):
        tops.append(max(middle - height / 2, top))
        top = tops[-1] + height
    for at in reversed(range(len(tops))):
        bottom = tops[at] = min(tops[at], bottom - heights[at])
    return tops
