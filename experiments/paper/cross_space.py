"""PartialGWPU when P and U share no feature: rotated P, and USPS against MNIST."""

import numpy as np
import pandas as pd
from scipy import ndimage
from sklearn.metrics import f1_score
from sklearn.preprocessing import normalize

from experiments.common import Case, Options, Part, Results, Table, grid, with_warnings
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
ROTATED_PRIORS, DIGIT_PRIOR = (0.1, 0.3), 0.2
DIGIT_VIEWS = ("pixels", "unit length", "same frame")
MEASURES = {"f1": "F1", "by_loss": "By loss", "hindsight": "Hindsight"}


def measure(model: PartialGWPU, y_true: np.ndarray, *data: np.ndarray) -> dict:
    """Fit without `y_true`, and give the F1 of the fit and of two of its starts."""
    _, raised = with_warnings(model.fit, *data)
    selections = model.starts_["selection"]
    f1 = 2 * (selections @ y_true) / (selections.sum(axis=1) + y_true.sum())
    return {
        "f1": f1_score(y_true, model.transduction_[-len(y_true) :]),
        "by_loss": f1[model.starts_["loss"].argmin()],
        "hindsight": f1.max(),
        "agreement": model.agreement_,
        "warned": "AmbiguousMatchWarning" in raised,
    }


def rotated(name: str, positive: int, prior: float, seed: int, rescale: bool) -> dict:
    """Turn P into a space with ten more dimensions, and perhaps another unit."""
    P, U, y_true = draw(name, positive, prior, seed)
    rng = np.random.default_rng(seed)
    basis, _ = np.linalg.qr(rng.normal(size=(P.shape[1] + 10, P.shape[1])))
    P = P @ basis.T * (10 ** rng.uniform(-2, 2) if rescale else 1)
    return measure(PartialGWPU(prior, fuse=0, positives=P, rescale=rescale), y_true, U)


def same_frame(images: np.ndarray) -> np.ndarray:
    """Enlarge each digit until it fills 16 x 16 pixels, as those of USPS do."""
    side = round(images.shape[1] ** 0.5)
    framed = []
    for image in images.reshape(-1, side, side):
        ink = np.argwhere(image > image.max() / 4)
        low, high = ink.min(axis=0), ink.max(axis=0)
        step = (high - low).max() / 15
        corner = (low + high) / 2 - 7.5 * step
        framed.append(
            ndimage.affine_transform(image, [step, step], corner, (16, 16), order=1)
        )
    return np.reshape(framed, (len(images), -1))


def across(source: str, target: str, digit: int, seed: int, view: str) -> dict:
    """Take P from one collection of digits and U from the other."""
    P, _, _ = draw(source, digit, DIGIT_PRIOR, seed)
    _, U, y_true = draw(target, digit, DIGIT_PRIOR, seed)
    if view == "pixels":
        return measure(
            PartialGWPU(DIGIT_PRIOR, fuse=0, positives=P, rescale=True), y_true, U
        )
    if view == "unit length":
        model = PartialGWPU(DIGIT_PRIOR, fuse=0, positives=normalize(P))
        return measure(model, y_true, normalize(U))
    X = normalize(np.vstack([same_frame(P), same_frame(U)]))
    return measure(
        PartialGWPU(DIGIT_PRIOR, fuse=0), y_true, X, np.arange(len(X)) < len(P)
    )


def rotated_cases(options: Options) -> list[Case]:
    cases, seeds = [], range(options.draws)
    settings = {"prior": ROTATED_PRIORS, "seed": seeds, "rescale": (False, True)}
    for half in SPLITS.values():
        for name, classes in half.items():
            cases += grid(name=[name], positive=classes, **settings)
    return cases[-2:] if options.quick else cases


def digit_cases(options: Options) -> list[Case]:
    names, seeds = ("usps", "mnist"), range(options.draws)
    cases = grid(
        source=names, target=names, digit=range(10), seed=seeds, view=DIGIT_VIEWS
    )
    cases = [case for case in cases if case.key["source"] != case.key["target"]]
    return [] if options.quick else cases


def rotated_tables(table: pd.DataFrame) -> dict[str, Table]:
    """Means by half of the tasks, and by whether the fit warned."""
    is_set_aside = [
        positive in SPLITS["set aside"].get(name, ())
        for name, positive in zip(table["name"], table["positive"], strict=True)
    ]
    table = table.assign(split=np.where(is_set_aside, "set aside", "tuned"))
    priors = sorted(set(table["prior"]))
    head = ["P's unit", "Tasks", *MEASURES.values(), *(f"F1 at {p}" for p in priors)]
    means = [head]
    for (rescale, split), part in table.groupby(["rescale", "split"]):
        values = [*part[list(MEASURES)].mean(), *part.groupby("prior")["f1"].mean()]
        unit = "unknown" if rescale else "known"
        means.append([unit, split, *(f"{value:.2f}" for value in values)])
    warned = [["Set-aside fits", "Share", "F1"]]
    for flag, f1 in table[is_set_aside].groupby("warned")["f1"]:
        share = len(f1) / sum(is_set_aside)
        warned.append(
            ["warned" if flag else "quiet", f"{share:.0%}", f"{f1.mean():.2f}"]
        )
    return {"Rotated": means, "Warnings": warned}


def digit_tables(table: pd.DataFrame) -> dict[str, Table]:
    """F1 for each digit."""
    digits = sorted(set(table["digit"]))
    rows = [["P", "U", "View", *map(str, digits), "Mean", "Hindsight"]]
    for (source, target, view), part in table.groupby(
        ["source", "target", "view"], sort=False
    ):
        values = [
            *part.groupby("digit")["f1"].mean(),
            *part[["f1", "hindsight"]].mean(),
        ]
        # Rounded twice, so that a mean's last bit cannot tip a half.
        cells = (f"{round(value, 9):.2f}" for value in values)
        rows.append([source.upper(), target.upper(), view, *cells])
    return {"Digits": rows}


def tables(results: Results) -> dict[str, Table]:
    found = rotated_tables(results["rotated"]) if "rotated" in results else {}
    return found | (digit_tables(results["digits"]) if "digits" in results else {})


PAGE = "docs/results/domains.md"
PARTS = {
    "rotated": Part(rotated, rotated_cases, draws=2),
    "digits": Part(across, digit_cases, draws=3),
}
