"""The mode in which runs are watched, rewound and compared."""

from fogwalk.window.watch.mode import WatchMode

__all__ = ["WatchMode"]
