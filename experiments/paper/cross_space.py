"""PartialGWPU by shape alone, with P rotated into another space."""

import numpy as np
from sklearn.metrics import f1_score

from experiments.common import Case, Options, Part, Results, Table, grid
from experiments.domains.report import beside
from experiments.paper.one_class import draw
from skpuot import PartialGWPU

# The criterion's constants were chosen on the first half; the second was never seen.
SPLITS = {
    "tuned": {
        "usps": (0, 2, 4, 6, 8),
        "mnist": (1, 3, 5, 7, 9),
        "digits": (1, 3, 5),
        "resnet50": (1, 3, 5),
        "mushrooms": (1,),
        "spambase": (1,),
    },
    "set aside": {
        "usps": (1, 3, 5, 7, 9),
        "mnist": (0, 2, 4, 6, 8),
        "digits": (2, 4, 6),
        "resnet50": (2, 4, 6),
        "breast_cancer": (0,),
        "wine": (0,),
    },
}
PRIORS = 0.1, 0.3


def rotated(name: str, positive: int, prior: float, seed: int, rescale: bool) -> dict:
    """Turn P into a space with ten more dimensions, and perhaps another unit."""
    P, U, y_true = draw(name, positive, prior, seed)
    rng = np.random.default_rng(seed)
    basis, _ = np.linalg.qr(rng.normal(size=(P.shape[1] + 10, P.shape[1])))
    P = P @ basis.T * (10 ** rng.uniform(-2, 2) if rescale else 1)
    model = PartialGWPU(prior, positives=P, rescale=rescale).fit(U)
    lowest = model.starts_["selection"][model.starts_["loss"].argmin()]
    return {
        "f1": f1_score(y_true, model.transduction_),
        "by_loss": f1_score(y_true, lowest),
    }


def rotated_cases(options: Options) -> list[Case]:
    cases, seeds = [], range(options.draws)
    settings = {"prior": PRIORS, "seed": seeds, "rescale": (False, True)}
    for half in SPLITS.values():
        for name, classes in half.items():
            cases += grid(name=[name], positive=classes, **settings)
    return cases[-2:] if options.quick else cases


def tables(results: Results) -> dict[str, Table]:
    """Means over the set-aside tasks, and in brackets over the tuned ones."""
    fits = results["rotated"]
    is_set_aside = np.array(
        [
            positive in SPLITS["set aside"].get(name, ())
            for name, positive in zip(fits["name"], fits["positive"], strict=True)
        ]
    )
    rows = [["Prior", "Known unit", "Unknown unit", "Lowest loss"]]
    for prior, part in fits.assign(set_aside=is_set_aside).groupby("prior"):
        cells = []
        for rescale, column in (False, "f1"), (True, "f1"), (False, "by_loss"):
            means = part[part["rescale"] == rescale].groupby("set_aside")[column].mean()
            cells.append(beside(means.get(True), means.get(False)))
        rows.append([str(prior), *cells])
    return {"Rotated": rows}


PAGE = "docs/results/domains.md"
PARTS = {"rotated": Part(rotated, rotated_cases, draws=1)}
