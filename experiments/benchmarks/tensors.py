"""`sinkhorn` on PyTorch beside POT's back end for it, on a GPU if there is one.

Both stop at a marginal error of 1e-6, which is an L1 norm for us and the more lenient
L2 norm for POT. Errors are relative to our solution in NumPy, at a tighter tolerance.
"""

from collections.abc import Callable

import numpy as np
import ot
import pandas as pd

from experiments.common import timed
from experiments.common.running import say
from skpuot.solvers import sinkhorn

TOL, NO_CAP = 1e-6, 10**6
# Points, histograms, `reg` over the largest cost, and the quickest method of POT that
# does not underflow there.
CASES = {
    "one pair": (1000, 1, 2e-3, "sinkhorn"),
    "a batch of 64": (300, 64, 2e-3, "sinkhorn"),
    "tiny reg": (100, 1, 1e-4, "sinkhorn_log"),
}
# Each of these brings a value, or the size of a result, back from the device.
READS = {"__bool__", "__float__", "__index__", "__int__"}
READS |= {"item", "nonzero", "numpy", "tolist"}


def count_reads(function: Callable[[], object]) -> int:
    """How often a call would wait for a GPU."""
    import torch

    def is_mask(x: object) -> bool:
        parts = x if isinstance(x, tuple) else [x]
        return any(getattr(part, "dtype", None) == torch.bool for part in parts)

    class Counter(torch.overrides.TorchFunctionMode):
        n_reads = 0

        def __torch_function__(self, called, types, args=(), kwargs=None):
            name = called.__name__
            self.n_reads += name in READS or (
                name == "__getitem__" and is_mask(args[1])
            )
            return called(*args, **kwargs or {})

    with Counter() as counter:
        function()
    return counter.n_reads


def make_problem(n_points: int, n_histograms: int) -> tuple[np.ndarray, ...]:
    rng = np.random.default_rng(0)
    cost = ot.dist(rng.normal(size=(n_points, 2)), rng.normal(2, size=(n_points, 2)))
    a, *b = rng.dirichlet(np.full(n_points, 2), size=1 + n_histograms)
    return a, np.squeeze(b), cost / cost.max()


def compare(
    device: str, n_points: int, n_histograms: int, reg: float, method: str
) -> dict[str, float]:
    import torch

    arrays = make_problem(n_points, n_histograms)
    a, b, cost = (torch.tensor(x, device=device) for x in arrays)
    expected = sinkhorn(*arrays, reg=reg, tol=1e-9, max_iter=NO_CAP).cost
    targets = b.T.contiguous() if n_histograms > 1 else b

    def ours() -> np.ndarray:
        return (
            sinkhorn(a, b, cost, reg=reg, tol=TOL, max_iter=NO_CAP).cost.cpu().numpy()
        )

    def pots() -> np.ndarray:
        return ot.sinkhorn2(a, targets, cost, reg, method, NO_CAP, TOL).cpu().numpy()

    reads, pot_reads = map(count_reads, (ours, pots))  # This also warms both up.
    (found, seconds), (pot_found, pot_seconds) = (
        timed(solve, repeats=3, wall_clock=device != "cpu") for solve in (ours, pots)
    )
    return {
        "seconds": seconds,
        "speedup": pot_seconds / seconds,
        "reads": reads,
        "pot_reads": pot_reads,
        "error": np.abs(found / expected - 1).max(),
        "pot_error": np.abs(pot_found / expected - 1).max(),
    }


def run(quick: bool = False) -> pd.DataFrame:
    import torch

    device = "cuda" if torch.cuda.is_available() else "cpu"
    if device == "cpu":
        say(f"PyTorch {torch.__version__} finds no GPU, so these are CPU tensors.")
    cases = {"a small batch": (20, 3, 0.02, "sinkhorn")} if quick else CASES
    return pd.DataFrame(
        {"case": name, "device": device} | compare(device, *case)
        for name, case in cases.items()
    )
