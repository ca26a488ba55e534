"""numba's passes, with ours among them."""

import operator
from typing import Any

import numpy as np
from numba import types
from numba.core import analysis, ir, ir_utils, typed_passes, untyped_passes
from numba.core.compiler import DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass

from fogwalk.engine.compiler.fusion import Fusion
from fogwalk.engine.compiler.inlining import FragmentCompiler
from fogwalk.engine.compiler.percept_type import RenameView
from fogwalk.engine.compiler.runtime_checks import CHECKS, CheckedLower
from fogwalk.engine.compiler.semantics import Review
from fogwalk.engine.compiler.single_precision import SinglePrecisionTyping
from fogwalk.engine.step.watchpoints import Watchpoints

TRUSTED = "__trusted__"  # among a function's globals: it is written to be the same in both modes


class _Pass(FunctionPass):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()


@register_pass(mutates_CFG=False, analysis_only=False)
class _SettleArgumentTests(_Pass):
    """Makes `x is None` and `np.isscalar(x)` constants, so one function can serve both cases."""

    _name = "fogwalk_settle_argument_tests"

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for assignment in block.find_insts(ir.Assign):
                if (answer := _settled(state, assignment.value)) is not None:
                    assignment.value = ir.Const(answer, assignment.loc)
        state.func_ir._definitions = ir_utils.build_definitions(state.func_ir.blocks)
        return True


def _settled(state: Any, test: Any) -> bool | None:
    def source(variable: Any) -> Any:
        return ir_utils.guard(ir_utils.get_definition, state.func_ir, variable)

    def given(variable: Any) -> Any:
        is_argument = isinstance(argument := source(variable), ir.Arg)
        return state.args[argument.index] if is_argument else None

    operation = getattr(test, "op", None)
    if operation == "binop" and test.fn in (operator.is_, operator.is_not):
        is_none = isinstance(other := source(test.rhs), ir.Const) and other.value is None
        kind = given(test.lhs)
        if (
            is_none
            and kind is not None
            and not isinstance(kind, types.Optional | types.Omitted | types.NoneType)
        ):
            return test.fn is operator.is_not
    elif operation == "call" and len(test.args) == 1:
        function, kind = source(test.func), given(test.args[0])
        if getattr(function, "op", None) == "getattr" and function.attr == "isscalar":
            module = source(function.value)
            is_known = kind is not None and not isinstance(
                kind, types.Optional | types.Omitted | types.UnicodeType
            )
            if isinstance(module, ir.Global) and module.value is np and is_known:
                return isinstance(kind, types.Number | types.Boolean)
    return None


@register_pass(mutates_CFG=False, analysis_only=False)
class _TrackUnbound(_Pass):
    """Gives a flag to each variable that may be read before it is set, where numba would read 0."""

    _name = "fogwalk_track_unbound"

    def run_pass(self, state: Any) -> bool:
        blocks = state.func_ir.blocks
        entry, doubtful = blocks[min(blocks)], _read_before_set(blocks)
        flags = {name: entry.scope.redefine(f"is_set_{name}", entry.loc) for name in doubtful}
        for block in blocks.values():
            body, block.body = block.body, []
            for statement in body:
                line = statement.loc
                is_assignment = isinstance(statement, ir.Assign)
                read = statement.list_vars()
                if is_assignment:
                    read.remove(statement.target)
                for name in sorted(flags.keys() & {each.name for each in read}):
                    check = ir.Expr.unary(operator.truth, flags[name], line)
                    block.append(ir.Assign(check, block.scope.make_temp(line), line))
                block.append(statement)
                if is_assignment and statement.target.name in flags:
                    block.append(
                        ir.Assign(ir.Const(True, line), flags[statement.target.name], line)
                    )
        entry.body[:0] = [
            ir.Assign(ir.Const(False, entry.loc), f, entry.loc) for f in flags.values()
        ]
        state.func_ir._definitions = ir_utils.build_definitions(blocks)
        return True


def _read_before_set(blocks: Any) -> list[str]:
    graph, found = analysis.compute_cfg_from_blocks(blocks), analysis.compute_use_defs(blocks)
    needed = {label: set(found.usemap[label]) for label in blocks}  # on entering each block
    waiting = list(blocks)
    while waiting:
        label = waiting.pop()
        for before, _ in graph.predecessors(label):
            if more := needed[label] - found.defmap[before] - needed[before]:
                needed[before] |= more
                waiting.append(before)
    return sorted(name for name in needed[min(blocks)] if name[0] != "$")


@register_pass(mutates_CFG=True, analysis_only=False)
class _Infer(typed_passes.NopythonTypeInference):  # type: ignore[misc]
    _name = "fogwalk_infer"

    def run_pass(self, state: Any) -> Any:
        context, state.typingctx = state.typingctx, SinglePrecisionTyping(state.typingctx)
        try:
            return super().run_pass(state)
        finally:
            state.typingctx = context


@register_pass(mutates_CFG=False, analysis_only=False)
class _Review(_Pass):
    _name = "fogwalk_review"

    def run_pass(self, state: Any) -> bool:
        state.metadata[CHECKS] = Review(state, TRUSTED in state.func_id.func.__globals__).needed
        return False


@register_pass(mutates_CFG=False, analysis_only=False)
class _Fuse(_Pass):
    _name = "fogwalk_fuse"

    def run_pass(self, state: Any) -> bool:
        Fusion(state)
        state.func_ir._definitions = ir_utils.build_definitions(state.func_ir.blocks)
        return True


# Unrolled at each of its many uses, this loop would be a third of a small agent's kernel.
_OUT_OF_LINE = Watchpoints._combine.__code__


class _OutliningLower(CheckedLower):
    def lower_normal_function(self, fndesc: Any) -> None:
        super().lower_normal_function(fndesc)
        if self.func_ir.func_id.code is _OUT_OF_LINE:
            self.function.attributes.discard("alwaysinline")
            self.function.attributes.add("noinline")


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lower(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "fogwalk_lower"
    lowering_class = _OutliningLower


class AgentCompiler(FragmentCompiler):
    def define_pipelines(self) -> list[Any]:
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.add_pass_after(_SettleArgumentTests, untyped_passes.RewriteSemanticConstants)
        pipeline.add_pass_after(_TrackUnbound, untyped_passes.LiteralUnroll)
        pipeline.add_pass_after(RenameView, typed_passes.NopythonTypeInference)
        pipeline.add_pass_after(_Review, typed_passes.PreLowerStripPhis)
        pipeline.add_pass_after(_Fuse, _Review)
        ours = {
            typed_passes.NopythonTypeInference: _Infer,
            typed_passes.NativeLowering: _Lower,
        }
        # numba's own fusing of array expressions changes their types and order of evaluation.
        pipeline.passes = [
            (ours.get(step, step), title)
            for step, title in pipeline.passes
            if step is not typed_passes.NopythonRewrites
        ]
        pipeline.finalize()
        return [pipeline]
