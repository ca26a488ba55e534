"""Finding the line of an agent's code that went wrong."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import PurePath
from types import FrameType
from typing import Any

import numpy as np

from fogwalk.errors import FogwalkError
from fogwalk.learning import AgentSpec
from fogwalk.learning.tracebacks import describe_mistake, is_agent_code, point_to, source_line

_MOST_LINES_TRACED = 20_000


class AgentFault(FogwalkError):
    """A mistake in an agent's code. The run stays at the last step that went well."""


class Flaw(Exception):
    """A state that the agent must not be left in. The message needs no exception's name."""


class NotANumber(Flaw):
    def __init__(self, attribute: str) -> None:
        super().__init__(f"self.{attribute} now holds NaN. Look for 0/0, inf − inf or an overflow.")


class Differs(Exception):
    """Compiled code cannot give Python's answer. The arguments are the cause, file and line."""


def runs_interpreted(
    agent: AgentSpec, cause: str, file: str | None, line: int | None, since: int = 0
) -> str:
    when = f" from step {since:,}" if since else ""
    where = f" ({PurePath(file).name}, line {line})" if file and line else ""
    return f"{agent.name} runs interpreted{when}, which is slow: {cause}{where}."


@contextmanager
def agent_errors(agent: AgentSpec) -> Iterator[None]:
    """Report an exception from the agent's plain-Python methods as its own mistake."""
    try:
        yield
    except FogwalkError:
        raise
    except Flaw as flaw:
        raise AgentFault(point_to(agent.path, None, None, str(flaw))) from None
    except (Exception, SystemExit) as error:
        raise AgentFault(describe_mistake(error, agent.path)) from error


class FaultTracer:
    """Takes a failing step again, interpreted and line by line."""

    def __init__(self, agent: AgentSpec, actions: int, check: Callable[[], None]) -> None:
        self._agent, self._actions, self._check = agent, actions, check
        self._place: tuple[FrameType, int] | None = None
        self._lines = 0

    def trace(self, take_step: Callable[[], None], symptom: BaseException) -> str:
        earlier = sys.gettrace()
        sys.settrace(self._follow)
        try:
            with np.errstate(all="ignore"):
                take_step()
        except AgentFault as fault:
            return str(fault)
        except (Exception, SystemExit) as error:
            symptom = error
        finally:
            sys.settrace(earlier)
        return describe_mistake(symptom, self._agent.path)

    def _follow(self, frame: FrameType, event: str, result: Any) -> Any:
        self._lines += 1
        file = frame.f_code.co_filename
        if self._lines > _MOST_LINES_TRACED:
            return None
        if not is_agent_code(frame.f_globals, file, self._agent.path):
            return None
        if event == "exception":
            self._lines = _MOST_LINES_TRACED  # its traceback will tell the rest
            return None
        try:
            self._check()
        except Flaw as flaw:
            self._report(str(flaw))
        if event != "call":
            self._place = frame, frame.f_lineno
        returns_action = event == "return" and frame.f_code.co_name == "act"
        if returns_action and not (
            isinstance(result, int | np.integer) and 0 <= result < self._actions
        ):
            last = self._actions - 1
            self._report(f"`act` returned {result}. An action is a whole number from 0 to {last}.")
        return self._follow

    def _report(self, cause: str) -> None:
        assert self._place
        frame, line = self._place
        text = source_line(frame.f_globals, line)
        raise AgentFault(point_to(frame.f_code.co_filename, line, text, cause))
