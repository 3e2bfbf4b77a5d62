"""Record today's public signatures, and a small pickle of each fitted estimator.

Run ``python -m tests.compatibility.record`` before a release. It only adds: what an
earlier release recorded is a promise, and stays as it is.
"""

import dataclasses
import gzip
import inspect
import json
import pickle
import warnings
from importlib import import_module
from pathlib import Path

import numpy as np
import sklearn
from scipy import sparse

import skpuot
from skpuot import decomposition, features, generative
from skpuot.datasets import make_pu_blobs, make_pu_two_spaces

HERE = Path(__file__).parent
SIGNATURES = HERE / "signatures.json"
PICKLES = HERE / "pickles" / f"scikit-learn-{sklearn.__version__}"
MODULES = ["skpuot", *(f"skpuot.{name}" for name in skpuot._SUBPACKAGES)]
OUTPUTS = (
    "predict",
    "decision_function",
    "predict_proba",
    "transform",
    "score_samples",
)


def public_objects():
    for module in map(import_module, MODULES):
        for name in module.__all__:
            yield f"{module.__name__}.{name}", getattr(module, name)


def parameters(function):
    """Each public parameter as "name", "name=default", or either after a "*"."""
    return [
        ("*" if p.kind is not p.POSITIONAL_OR_KEYWORD else "")
        + p.name
        + ("" if p.default is p.empty else f"={p.default!r}")
        for p in inspect.signature(function).parameters.values()
        if not p.name.startswith("_") and p.name != "self"
    ]


def current_signatures():
    signatures = {}
    for name, item in public_objects():
        is_class = inspect.isclass(item)
        signatures[name] = (
            [] if is_class and issubclass(item, Warning) else parameters(item)
        )
        if dataclasses.is_dataclass(item):
            signatures[name] = []  # Results are read, not built.
            fields = (field.name for field in dataclasses.fields(item))
            signatures |= {f"{name}.{field}": [] for field in fields if field[0] != "_"}
        for base in item.__mro__[::-1] if is_class else ():
            for member in vars(base) if base.__module__.startswith("skpuot") else ():
                if not member.startswith(("_", "set_")):
                    value = getattr(item, member)
                    is_method = inspect.isroutine(value)
                    signatures[f"{name}.{member}"] = (
                        parameters(value) if is_method else []
                    )
    return signatures


def cases():
    """Yield a name, an estimator, its training data, and input for its methods."""
    seed = {"random_state": 0}
    X, y, _ = make_pu_blobs(12, 40, **seed)
    yield "PartialWPU", skpuot.PartialWPU(0.3), X, y
    yield "PartialWPU-sparse", skpuot.PartialWPU(0.3), sparse.csr_array(X), y
    yield "PartialWPU-guided", skpuot.PartialWPU(guide="auto", **seed), X, y
    yield "PartialGWPU", skpuot.PartialGWPU(0.3, n_init=3, **seed), X, y
    P, U, _ = make_pu_two_spaces(12, 40, **seed)
    across = skpuot.PartialGWPU(0.3, positives=P, n_init=3, **seed)
    yield "PartialGWPU-positives", across, U, None
    yield "PartialTransportFeatures", features.PartialTransportFeatures(**seed), X, y

    histograms, grid = np.random.default_rng(0).random((12, 9)), (3, 3)
    for model in [
        features.WassersteinFeatures(grid, n_references=3, **seed),
        features.LinearOTEmbedding(grid, n_points=4, **seed),
        decomposition.WassersteinPCA(grid, **seed),
        decomposition.WassersteinDictionaryLearning(grid, **seed),
        generative.MinimumKantorovich(grid, **seed),
        generative.WassersteinRBM(3, max_iter=5, **seed),
    ]:
        yield type(model).__name__, model, histograms, None

    vectors = {"cat": [0.0, 1.0], "dog": [0.2, 1.0], "car": [3.0, 0], "bus": [3.0, 0.5]}
    texts = ["cat dog", "dog dog car", "bus car", "cat bus bus"]
    for model in [
        features.WordMoversFeatures(vectors, n_references=2, **seed),
        features.WordMoversNeighbors(vectors, n_neighbors=2),
    ]:
        yield type(model).__name__, model, texts, None


def outputs(model, X):
    results = {
        name: getattr(model, name)(X) for name in OUTPUTS if hasattr(model, name)
    }
    if hasattr(model, "inverse_transform"):
        results["inverse_transform"] = model.inverse_transform(results["transform"])
    return {k: v.toarray() if sparse.issparse(v) else v for k, v in results.items()}


def main():
    recorded = json.loads(SIGNATURES.read_text()) if SIGNATURES.exists() else {}
    current = current_signatures()
    if broken := [
        name for name in recorded if breaks(recorded[name], current.get(name))
    ]:
        raise SystemExit(f"These no longer accept the recorded calls: {broken}")
    lines = [f"{json.dumps(k)}: {json.dumps(v)}" for k, v in sorted(current.items())]
    SIGNATURES.write_text("{\n" + ",\n".join(lines) + "\n}\n")

    folder = PICKLES / skpuot.__version__
    folder.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")  # The data is too small to fit well.
    for name, model, X, y in cases():
        if not (path := folder / f"{name}.pickle.gz").exists():
            model.fit(X, y)
            attributes = [key for key in vars(model) if key[0] != "_"]
            stored = pickle.dumps((model, attributes, X, outputs(model, X)))
            path.write_bytes(gzip.compress(stored, mtime=0))


def breaks(old, new):
    """Whether a call written for the `old` parameters could fail or change."""
    if new is None:
        return True
    positional = [parameter for parameter in old if parameter[0] != "*"]
    added = set(new) - set(old)
    return (
        new[: len(positional)] != positional
        or not set(old) <= set(new)
        or any("=" not in parameter for parameter in added)
    )


if __name__ == "__main__":
    main()
