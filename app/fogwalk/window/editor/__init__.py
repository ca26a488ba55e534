"""The Edit mode, in which maps are drawn with the mouse."""

from fogwalk.window.editor.mode import Editor

__all__ = ["Editor"]
