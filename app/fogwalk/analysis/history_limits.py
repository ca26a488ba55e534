"""The sizes past which a memory is refused, before any room is spent on it."""

from dataclasses import dataclass

from fogwalk.errors import FogwalkError

MOST_ENTRIES = 8_000_000  # of a table by history and action
_MOST_WORK = 12_000_000  # entries handled in counting the histories of one length; about 500 MB


class MemoryTooLong(FogwalkError):
    longest = 0  # that the world allows


@dataclass(frozen=True)
class Limits:
    """Each check is told the length of history, in actions, that it is about."""

    world_name: str
    memory: int
    actions: int

    def check_rows(self, rows: int, length: int) -> None:
        if rows > (most := MOST_ENTRIES // self.actions):
            who = "it" if length == self.memory else f"even {length}"
            self._refuse(f"{who} needs {rows:,} rows, and the limit there is {most:,}", length)

    def check_work(self, entries: int, length: int) -> None:
        if entries > _MOST_WORK:
            self._refuse("its histories would take too long to list", length)

    def _refuse(self, cause: str, length: int) -> None:
        remedy = f"Use a memory of {length - 1} or less" if length > 1 else "Use a smaller world"
        refusal = MemoryTooLong(
            f"A memory of {self.memory} is too long for {self.world_name}: {cause}. "
            f"{remedy}, or an agent that learns what to remember."
        )
        refusal.longest = max(length - 1, 0)
        raise refusal
