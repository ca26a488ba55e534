"""What to show beside the world itself, and the conditions it is shown in."""

from collections.abc import Sequence
from dataclasses import dataclass

from fogwalk.arrays import Ints
from fogwalk.engine import Change, Episode
from fogwalk.engine.evaluation.recall import Recall
from fogwalk.scene.draw.camera import Camera
from fogwalk.scene.draw.theme import Theme
from fogwalk.scene.overlay.fill import Span
from fogwalk.scene.overlay.places import Place
from fogwalk.scene.overlay.truth import Truth

Cell = tuple[int, int]
Cells = Sequence[Cell] | Ints  # (x, y) pairs, or flat cells


@dataclass(frozen=True)
class DrawOptions:
    overlays: tuple[str, ...] = ()  # those that do not apply are skipped
    progress: float = 1.0  # how much of the last step has been walked
    changes: Sequence[Change] | None = None  # largest first; None also drops their legend
    selected: Place | None = None
    hovered: Place | None = None
    trail: bool = True
    fog: bool = True
    legend: bool = True
    caption: str = ""
    episode: Episode | None = None  # for the belief and `seen`; see Run.episode_so_far
    recall: Recall | None = None  # for `memory`; see Run.recall
    truth: Truth | None = None  # for the true values; see `truth_for`
    span: Span | None = None  # a colour scale that is shared with another run

    # For the editor
    view_from: Cell | None = None
    path: Cells = ()
    flagged: Cells = ()
    preview: Cells = ()


@dataclass(frozen=True)
class DrawContext:
    """One size, theme and camera setting. Whatever stands still is drawn once for each."""

    size: tuple[int, int]
    camera: Camera
    theme: Theme
    scale: float  # of lettering and thin lines
