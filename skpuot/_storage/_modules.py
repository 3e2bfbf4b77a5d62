"""The names that old pickles import, and where each leads today."""

import sys
from importlib import import_module
from types import ModuleType

# A private class. Only its fields matter, which become a record of the same name.
_RECORD = None

_OLD_NAMES: dict[str, dict[str, str | None]] = {
    # Release 0.1
    "skpuot.solvers._divergence": {"DivergenceResult": "skpuot.solvers"},
    "skpuot.solvers._free_support": {"FreeSupportResult": "skpuot.solvers"},
    "skpuot.solvers._gromov_descent": {"GromovResult": "skpuot.solvers"},
    "skpuot.solvers._jko": {"JKOResult": "skpuot.solvers"},
    "skpuot.solvers._simplex": {"TransportResult": "skpuot.solvers"},
    "skpuot.solvers._sinkhorn": {"SinkhornResult": "skpuot.solvers"},
    # Releases 0.1 and 0.2
    "skpuot.metrics": dict.fromkeys(
        ["_PUScorer", "_score", "_score_without_model"], "skpuot.metrics._scorers"
    ),
    # Release 0.2
    "skpuot.pu._table_encoder": {"TableEncoder": "skpuot"},
    # Release 0.3
    "skpuot.pu._w._rule": {"Rule": _RECORD},
    "skpuot.ranking._blend": dict.fromkeys(["Blend", "Term"], _RECORD),
    "skpuot.ranking._learners._ensemble": dict.fromkeys(
        ["Ensemble", "Space", "Trees"], _RECORD
    ),
    "skpuot.ranking._learners._fold": {"OwnModel": _RECORD},
    "skpuot.ranking._learners._kernel": dict.fromkeys(
        ["KernelModel", "OneClassModel"], _RECORD
    ),
    "skpuot.ranking._learners._linear": dict.fromkeys(
        ["AdditiveModel", "FocusedModel", "LinearModel"], _RECORD
    ),
    "skpuot.ranking._rows._views": {"Scaling": _RECORD},
    "skpuot.ranking._weights": {"RankScale": _RECORD},
}
_record_names: dict[type, str] = {}


def restore_old_names() -> None:
    """Make each name importable. Call it once the package itself is imported."""
    for module_name, homes in _OLD_NAMES.items():
        try:
            module = import_module(module_name)
        except ModuleNotFoundError:
            module = sys.modules[module_name] = ModuleType(module_name)
        for name, home in homes.items():
            if home is not _RECORD:
                setattr(module, name, getattr(import_module(home), name))
            else:
                # Unpickling only fills an instance's dict, which any class allows.
                cls = vars(module).setdefault(name, type(name, (), {}))
                _record_names[cls] = name


def old_record_name(cls: type) -> str | None:
    """Return the name under which an old pickle knew a private class."""
    return _record_names.get(cls)
