"""Leaving a kernel's functions unoptimised until they have all been inlined into it.

On its own a function cannot know the action count, so the optimiser would shape its loops for any
length and then leave them alone. Skipping that work also makes compiling much quicker.
"""

from typing import Any

from numba.core import compiler

from fogwalk.machine_code import Fragment


class FragmentCompiler(compiler.Compiler):  # type: ignore[misc]
    """For functions that only other compiled code calls."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        context = self.state.targetctx
        self.state.library = Fragment(context.codegen(), "fragment")
        self.state.targetctx = context.subtarget(get_executable=_token)


def _token(library: Fragment, *_: Any) -> Any:
    """numba files a function under its entry point, which here need only be unique."""
    library.finalize()
    return object().__sizeof__  # it insists on a built-in function


def connect_environments(result: Any) -> None:
    """Fragments that call into Python, as `print` does, find it through their environments."""
    for environment in result._find_referenced_environments():
        result.library.codegen.set_env(environment.env_name, environment)
