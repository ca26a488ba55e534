"""Looking at a run's earlier steps without moving it."""

from collections.abc import Iterator
from contextlib import contextmanager

from fogwalk.engine.replay import determinism
from fogwalk.engine.replay.replayer import Progress, Replayer
from fogwalk.engine.state.mute import muted
from fogwalk.errors import FogwalkError


class Past:
    """A second replayer goes there. For a loaded run, the history is first rebuilt and checked."""

    def __init__(self, replayer: Replayer, notices: list[str]) -> None:
        self._replayer, self._history, self._notices = replayer, replayer.history, notices
        self._second: Replayer | None = None

    def forget(self) -> None:
        """Call when the interventions change."""
        self._second = None

    def is_unchecked(self, step: int) -> bool:
        return bool(self._history.unchecked and 0 <= step < self._history.unchecked.step)

    def reach(self, step: int, progress: Progress | None, or_later: bool = False) -> bool:
        """Make ready to replay to `step`. False if `progress` stopped that."""
        lost = (
            f"History starts at step {(self._history.unchecked or self._history.origin).step:,}: "
            "a replay does not lead to the saved state, because the agent's code or the machine "
            "differs. The tables are whole."
        )
        if self.is_unchecked(step):
            arrived = determinism.rebuild_history(self._replayer, progress)
            if arrived is None:
                return False
            if not arrived:
                self._notices.append(lost)
        if step < self._history.origin.step and not or_later:
            raise FogwalkError(lost)
        return True

    @contextmanager
    def replayer(self) -> Iterator[Replayer]:
        """One that may go anywhere, while the agent's prints are kept quiet."""
        self._second = self._second or self._replayer.fork()
        with muted():
            yield self._second
