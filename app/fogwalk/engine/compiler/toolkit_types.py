"""Teaching numba the parts of the toolkit that are neither plain functions nor components."""

import inspect
import math
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils, imputils
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_cast,
    lower_getattr,
    lower_getattr_generic,
    models,
    register_model,
)

from fogwalk.arithmetic import KEY_ADDRESS, KEY_SYMBOL, is_native
from fogwalk.engine.compiler import percept_type as percept_type  # registers itself
from fogwalk.engine.state.faults import Differs
from fogwalk.learning import Step, name_terms
from fogwalk.learning.exploration import RULES

_COMPILED_METHODS = ("sample", "expected_value")


class StepType(types.NamedTuple):  # type: ignore[misc]
    """The seven fields, with the discount stored behind them. It is NaN if none was given."""


class RuleType(types.Type):  # type: ignore[misc]
    """An exploration rule of one of `classes`, held as its place in `RULES` and its setting."""

    def __init__(self, *classes: type) -> None:
        self.classes = [cls for cls in RULES if cls in classes]
        super().__init__("Or".join(cls.__name__ for cls in self.classes))

    def unify(self, context: Any, other: Any) -> Any:
        return RuleType(*self.classes, *other.classes) if isinstance(other, RuleType) else None

    def can_convert_to(self, context: Any, other: Any) -> Any:
        return Conversion.safe if self.unify(context, other) == other else None


register_model(StepType)(lambda manager, step: models.TupleModel(manager, [*step, types.float64]))
register_model(RuleType)(
    lambda manager, _: models.TupleModel(manager, [types.int64, types.float64])
)
lower_cast(RuleType, RuleType)(lambda context, builder, source, target, rule: rule)


@intrinsic
def make_step(  # type: ignore[no-untyped-def]
    typing_context, seen, action, reward, next, terminated, truncated, reached_goal, gamma=None
):
    given = seen, action, reward, next, terminated, truncated, reached_goal
    step = StepType(list(map(types.unliteral, given)), Step)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        discount = args[-1] if gamma else context.get_constant(types.float64, math.nan)
        whole = cgutils.make_anonymous_struct(builder, [*args[:-1], discount])
        return imputils.impl_ret_borrowed(context, builder, step, whole)

    return step(*step, types.float64 if gamma else types.none), generate


@infer_getattr
class _StepAttributes(AttributeTemplate):  # type: ignore[misc]
    key = StepType

    def generic_resolve(self, step: StepType, name: str) -> Any:
        return types.float64 if name in ("gamma", "discount") else None


def _gamma(context: Any, builder: Any, kind: StepType, step: Any) -> Any:
    gamma = builder.extract_value(step, len(kind))
    with cgutils.if_unlikely(builder, builder.fcmp_unordered("uno", gamma, gamma)):
        context.call_conv.return_user_exc(builder, Differs, ("a Step has no discount", None, None))
    return gamma


def _discount(context: Any, builder: Any, kind: StepType, step: Any) -> Any:
    place, gamma = kind.fields.index("terminated"), _gamma(context, builder, kind, step)
    terminated = context.is_true(builder, kind[place], builder.extract_value(step, place))
    return builder.select(terminated, gamma.type(0), gamma)


lower_getattr(StepType, "gamma")(_gamma)
lower_getattr(StepType, "discount")(_discount)


@infer_global(name_terms)
class _NameTerms(AbstractTemplate):  # type: ignore[misc]
    """Only the type: `semantics` leaves the call out."""

    def generic(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        return None if args else types.none(*keywords.values())


@infer_global(is_native)
class _IsNative(AbstractTemplate):  # type: ignore[misc]
    def generic(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        return types.boolean()


def _read_is_native(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    module, pointer = builder.module, cgutils.voidptr_t
    key = module.globals.get(KEY_SYMBOL) or ir.GlobalVariable(module, pointer.pointee, KEY_SYMBOL)
    kind = ir.FunctionType(pointer, [pointer])
    read = cgutils.get_or_insert_function(module, kind, "PyThread_tss_get")
    # It cannot change while a kernel runs, so LLVM may read it once. llvmlite lacks two of these.
    set.update(read.attributes, ("readnone", "nounwind", "willreturn", "speculatable"))
    return cgutils.is_not_null(builder, builder.call(read, [key]))


lower_builtin(is_native)(_read_is_native)
binding.add_symbol(KEY_SYMBOL, KEY_ADDRESS)  # kernels on disk name it too


def teach_rules(compiled: Callable[..., Any]) -> None:
    """`compiled` gives numba's version of a method."""

    def versions(context: Any, rule: RuleType, name: str, *args: Any, **keywords: Any) -> Any:
        for cls in rule.classes:
            method = types.Dispatcher(compiled(getattr(cls, name)))
            yield cls, method, method.get_call_type(context, (RuleType(cls), *args), keywords)

    class Attributes(AttributeTemplate):  # type: ignore[misc]
        key = RuleType

        def generic_resolve(self, rule: RuleType, name: str) -> Any:
            class Call(AbstractTemplate):  # type: ignore[misc]
                key = RuleType, name

                def generic(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
                    *_, (_, _, typed) = versions(self.context, rule, name, *args, **keywords)
                    return typed.as_method().replace(recvr=rule)

            if all(name in cls.__annotations__ for cls in rule.classes):
                return types.float64
            return types.BoundFunction(Call, rule) if name in _COMPILED_METHODS else None

    def call(name: str, context: Any, builder: Any, signature: Any, args: Any) -> Any:
        rule, *others = signature.args
        result = cgutils.alloca_once(builder, context.get_value_type(signature.return_type))
        place = builder.extract_value(args[0], 0)
        for cls, method, typed in versions(context.typing_context, rule, name, *others):
            function = context.get_function(method, typed)
            context.add_linking_libs(getattr(function, "libs", ()))
            with builder.if_then(builder.icmp_signed("==", place, place.type(RULES.index(cls)))):
                value = function(builder, args)
                value = context.cast(builder, value, typed.return_type, signature.return_type)
                builder.store(value, result)
        return builder.load(result)

    infer_getattr(Attributes)
    lower_getattr_generic(RuleType)(
        lambda _, builder, __, rule, ___: builder.extract_value(rule, 1)
    )
    for name in _COMPILED_METHODS:
        lower_builtin((RuleType, name), RuleType, types.VarArg(types.Any))(partial(call, name))
    for cls in RULES:
        _teach_constructor(cls)


def _teach_constructor(cls: type) -> None:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        place = context.get_constant(types.int64, RULES.index(cls))
        setting = args[0] if args else context.get_constant(types.float64, 0)
        return cgutils.make_anonymous_struct(builder, [place, setting])

    class Constructor(AbstractTemplate):  # type: ignore[misc]
        def generic(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            given = parameters.bind(*args, **keywords).args
            if all(isinstance(each, types.Integer | types.Float) for each in given):
                return RuleType(cls)(*(types.float64 for _ in given)).replace(pysig=parameters)
            return None

    parameters = inspect.signature(cls)
    infer_global(cls)(Constructor)
    lower_builtin(cls, types.VarArg(types.float64))(generate)
