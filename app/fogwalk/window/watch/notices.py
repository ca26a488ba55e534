"""Banners about the runs on show: what they have to say, and an agent that does not return."""

from fogwalk.window.ui.notifications import Message
from fogwalk.window.workbench import Workbench


class Notices:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._told: tuple[str, ...] = ()
        self._stuck = False
        self._problem = ""

    def poll(self) -> bool:
        """Returns whether a banner came or went."""
        session, banners = self._bench.session, self._bench.messages.banners
        said = (
            line for view in session.views for line in (*view.notices, *view.moment.world.notes)
        )
        notices, stuck = tuple(dict.fromkeys(said)), session.is_stuck
        changed = (notices, stuck) != (self._told, self._stuck)
        if notices != self._told:
            banners.pop("notices", None)
            if notices:
                banners["notices"] = Message("\n".join(notices))
        if stuck != self._stuck:
            banners.pop("stuck", None)
            if stuck:
                banners["stuck"] = Message(
                    "It may be in an endless loop. Correct its file and save it, choose another "
                    "agent, or close the window: the run is kept as it was just before.",
                    "warning",
                    "The agent has not finished its step",
                    ("Abandon the step", self._abandon),
                )
        problem = next((line for view in session.views for line in view.moment.problems), "")
        if problem and problem != self._problem:
            title = "Part of the agent cannot be shown"
            banners["fault"] = Message(problem, "warning", title, quotes_file=True)
        self._told, self._stuck, self._problem = notices, stuck, problem
        return changed

    def _abandon(self) -> None:
        self._bench.session.abandon_step()
        self._bench.autosave()
