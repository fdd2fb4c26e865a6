"""numba makes `2 ** -1` zero, and lets `t ** 5` wrap round. In a user's kernel, both raise."""

# mypy: disable-error-code="attr-defined, no-untyped-call, misc"

import operator
from typing import Any

from numba.core import cgutils, ir, types
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.ir_utils import build_definitions
from numba.extending import intrinsic

_ADVICE = (
    "a ** b of whole numbers must be a whole number of 64 bits. Write float(a) ** b, since b was "
    "negative or too large"
)


@intrinsic
def _check(typing: Any, base: Any, exponent: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kinds = signature.args
        if all(isinstance(kind, types.Integer) and kind.signed for kind in kinds):
            real, whole = types.float64, types.int64
            a = context.cast(builder, values[0], kinds[0], real)
            b = context.cast(builder, values[1], kinds[1], whole)
            power = context.get_function(operator.pow, real(real, whole))(builder, (a, b))
            size = context.get_function(abs, real(real))(builder, (power,))
            too_large = builder.fcmp_ordered(">=", size, size.type(2.0**63))
            negative = builder.icmp_signed("<", b, b.type(0))
            with cgutils.if_unlikely(builder, builder.or_(too_large, negative)):
                context.call_conv.return_user_exc(builder, ValueError, (_ADVICE,))
        return context.get_dummy_value()

    return types.none(base, exponent), write


@register_pass(mutates_CFG=False, analysis_only=False)
class CheckPowers(FunctionPass):
    _name = "tournament_check_powers"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            body = []
            for statement in block.body:
                value, place = getattr(statement, "value", None), statement.loc
                is_binary = isinstance(value, ir.Expr) and value.op in ("binop", "inplace_binop")
                if value is not None and is_binary and value.fn in (operator.pow, operator.ipow):
                    check, nothing = (block.scope.redefine("$power", place) for _ in range(2))
                    call = ir.Expr.call(check, [value.lhs, value.rhs], (), place)
                    body.append(ir.Assign(ir.Global("_check", _check, place), check, place))
                    body.append(ir.Assign(call, nothing, place))
                body.append(statement)
            block.body = body
        state.func_ir._definitions = build_definitions(state.func_ir.blocks)
        return True
