"""The side panel that answers "why did it do that?"."""

from fogwalk.window.debugger.panel import Debugger

__all__ = ["Debugger"]
