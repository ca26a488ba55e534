"""The mode in which runs are watched, rewound and compared."""

from fogwalk.window.watch.mode import Watch

__all__ = ["Watch"]
