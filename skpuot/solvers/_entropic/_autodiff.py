"""What the array API leaves out: hiding work from PyTorch's and JAX's autodiff.

Neither library is imported unless one of its arrays is at hand.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

from array_api_compat import is_jax_array, is_torch_array

from skpuot.solvers._entropic._gibbs import Array

# From the gradients in some values to those in the inputs that they came from.
Pullback = Callable[..., Sequence[Array]]


def detached(x: Array) -> Array:
    """Return `x` as a constant; `x` itself is not changed."""
    if is_torch_array(x):
        return x.detach()
    if is_jax_array(x):
        from jax.lax import stop_gradient

        return stop_gradient(x)
    return x


def is_tracked(x: Array) -> bool:
    """Tell whether a gradient in `x` may be asked for."""
    if is_jax_array(x):
        from jax.core import Tracer

        return isinstance(x, Tracer)
    return is_torch_array(x) and x.requires_grad


def with_gradient(
    values: Sequence[Array], inputs: Sequence[Array], pullback: Pullback
) -> Sequence[Array]:
    """Return the constant `values` as a function of `inputs`, with this derivative."""
    if is_torch_array(inputs[0]):
        return _torch_function().apply(pullback, values, *inputs)

    from jax import custom_vjp

    @custom_vjp
    def function(values: Sequence[Array], inputs: Sequence[Array]) -> Sequence[Array]:
        return values

    function.defvjp(
        lambda values, inputs: (function(values, inputs), inputs),
        lambda inputs, gradients: (None, _pull_once(pullback, inputs, gradients)),
    )
    return function(tuple(values), tuple(inputs))


@cache
def _torch_function() -> Any:
    from torch.autograd import Function

    class ClosedForm(Function):
        @staticmethod
        def forward(_: Pullback, values: Sequence[Array], *inputs: Array) -> Any:
            return tuple(value.clone() for value in values)

        @staticmethod
        def setup_context(context: Any, arguments: tuple[Any, ...], _: Any) -> None:
            context.pullback, _, *inputs = arguments
            context.save_for_backward(*inputs)

        @staticmethod
        def backward(context: Any, *gradients: Array) -> Any:
            pull = partial(_pull_once, context.pullback, context.saved_tensors)
            return None, None, *pull(gradients)

    return ClosedForm


def _pull_once(
    pullback: Pullback, inputs: Sequence[Array], gradients: Sequence[Array]
) -> tuple[Array, ...]:
    """Apply a pullback. Its own derivative would pass for zero, so that is refused."""
    pulled = pullback(*map(detached, gradients))
    return tuple(with_gradient(pulled, [*inputs, *gradients], _refuse))


def _refuse(*_: Array) -> Sequence[Array]:
    raise NotImplementedError(
        "Entropic transport has first derivatives only. Detach its gradient before "
        "you differentiate again."
    )
