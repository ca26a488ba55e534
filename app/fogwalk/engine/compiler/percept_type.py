"""Teaching numba a percept's `view`, `cell` and `heading`, which cost nothing unless read."""

from typing import Any

from numba import types
from numba.core import cgutils, imputils
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate
from numba.extending import (
    infer_getattr,
    lower_builtin,
    lower_getattr,
    models,
    register_model,
)

from fogwalk.engine.state.faults import Differs
from fogwalk.learning import Percept

_SENSES, _OBSERVATION, _VIEW = range(3, 6)  # their places, behind the three fields
_RENAMED = "held_view"
_VIEW_TYPE = types.Array(types.int64, 2, "C")


class PerceptType(types.NamedTuple):  # type: ignore[misc]
    """A percept that was sensed in a run. It holds its view only if the agent's code names it."""

    def __init__(self, fields: Any, senses: Any) -> None:
        super().__init__(list(fields), Percept)
        self.senses, self.has_view = senses, "view_is_read" in senses.slots
        self.name += f" from {senses}"

    @property
    def key(self) -> str:
        return str(self.name)

    @property
    def members(self) -> list[Any]:
        return [*self, self.senses, types.int64, *[_VIEW_TYPE] * self.has_view]


register_model(PerceptType)(lambda manager, seen: models.TupleModel(manager, seen.members))


@infer_getattr
class _Attributes(AttributeTemplate):  # type: ignore[misc]
    key = types.NamedTuple

    def generic_resolve(self, seen: Any, name: str) -> Any:
        class Sensing(AbstractTemplate):  # type: ignore[misc]
            key = Percept.sensed_by

            def generic(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
                sensed = PerceptType(seen, args[0])
                return sensed(args[0], *[types.int64] * 3).replace(recvr=seen)

        if isinstance(seen, PerceptType):
            view = _VIEW_TYPE if seen.has_view else None
            return {
                "view": view,
                _RENAMED: view,
                "cell": types.UniTuple(types.int64, 2),
                "heading": types.int64,
            }.get(name)
        is_sensing = seen.instance_class is Percept and name == "sensed_by"
        return types.BoundFunction(Sensing, seen) if is_sensing else None


def _call(context: Any, builder: Any, senses: Any, name: str, args: list[Any]) -> Any:
    """A method of the senses, whose other arguments are whole numbers."""
    method = types.Dispatcher(senses.compiled(senses.member(name), senses.cls))
    given = (senses, *[types.int64] * (len(args) - 1))
    call = context.get_function(method, method.get_call_type(context.typing_context, given, {}))
    context.add_linking_libs(getattr(call, "libs", ()))
    return call(builder, args)


@lower_builtin(Percept.sensed_by, types.NamedTuple, types.VarArg(types.Any))  # type: ignore[untyped-decorator]
def _sensed_by(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind, (fields, senses, _, observation, _) = signature.return_type, args
    context.nrt.incref(builder, signature.args[0], fields)
    parts = [*cgutils.unpack_tuple(builder, fields, len(kind)), senses, observation]
    if kind.has_view:
        parts.append(_call(context, builder, kind.senses, "view", list(args[1:])))
    return cgutils.make_anonymous_struct(builder, parts)


def _pose(context: Any, builder: Any, kind: PerceptType, seen: Any) -> list[Any]:
    args = [builder.extract_value(seen, place) for place in (_SENSES, _OBSERVATION)]
    pose = cgutils.unpack_tuple(builder, _call(context, builder, kind.senses, "pose", args), 3)
    with cgutils.if_unlikely(builder, cgutils.is_neg_int(builder, pose[2])):
        cause = "the observation tells no cell"
        context.call_conv.return_user_exc(builder, Differs, (cause, None, None))
    return list(pose)


@register_pass(mutates_CFG=False, analysis_only=False)
class RenameView(FunctionPass):  # type: ignore[misc]
    """After typing. numba would take any `.view` for numpy's method, and refuse it."""

    _name = "fogwalk_rename_view"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for read in block.find_exprs("getattr"):
                if read.attr == "view" and isinstance(state.typemap[read.value.name], PerceptType):
                    read.attr = _RENAMED
        return True


@lower_getattr(PerceptType, _RENAMED)  # type: ignore[untyped-decorator]
def _view(context: Any, builder: Any, kind: PerceptType, seen: Any) -> Any:
    view = builder.extract_value(seen, _VIEW)
    return imputils.impl_ret_borrowed(context, builder, _VIEW_TYPE, view)


@lower_getattr(PerceptType, "cell")  # type: ignore[untyped-decorator]
def _cell(context: Any, builder: Any, kind: PerceptType, seen: Any) -> Any:
    return cgutils.pack_array(builder, _pose(context, builder, kind, seen)[:2])


@lower_getattr(PerceptType, "heading")  # type: ignore[untyped-decorator]
def _heading(context: Any, builder: Any, kind: PerceptType, seen: Any) -> Any:
    return _pose(context, builder, kind, seen)[2]
