"""What any panel may know of the lesson that is open."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class OpenLesson:
    title: str
    scene_titles: tuple[str, ...]
    number: int  # of the scene that was shown last, from 1
    is_on_show: bool  # false once other runs have taken the place of that scene's
    caption: str  # empty unless it is on show
    wanted: int  # the number of the scene that was asked for last
    waiting: str  # what to say while that one is not ready
    go: Callable[[int], None]  # to the scene with this number
    close: Callable[[], None]

    @property
    def scene_title(self) -> str:
        return self.scene_titles[self.number - 1]

    @property
    def count(self) -> int:
        return len(self.scene_titles)

    @property
    def has_next(self) -> bool:
        return self.wanted < self.count

    @property
    def has_back(self) -> bool:
        return self.wanted > 1

    def next(self) -> None:
        if self.has_next:
            self.go(self.wanted + 1)

    def back(self) -> None:
        if self.has_back:
            self.go(self.wanted - 1)
