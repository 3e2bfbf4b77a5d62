"""What is measured on one draw. Hidden labels are used for scoring only."""

from tempfile import TemporaryDirectory

import numpy as np
from scipy.stats import zscore

from experiments.paper.comparison import peers, problems
from experiments.tasks import Draw, Floats
from skpuot import PartialWPU

WRONG_SHARE = 0.1
WRONG_CASES = "clean", "wrong", "wrong, alpha"


def _accuracy(model: PartialWPU, draw: Draw) -> float:
    return np.mean(model.transduction_[draw.y == 0] == draw.y_true)


def _top_k_accuracy(scores: Floats, draw: Draw) -> float:
    ranking = np.argsort(-scores[draw.y == 0], kind="stable")
    is_found = np.argsort(ranking) < round(draw.prior * len(ranking))
    return np.mean(is_found == draw.y_true)


def _calibration_error(model: PartialWPU, draw: Draw) -> float:
    """The expected calibration error on U, in ten bins of equal width."""
    chance = model.predict_proba(draw.unlabeled)[:, 1]
    bins = np.minimum(10 * chance, 9).astype(int)
    return np.abs(np.bincount(bins, chance - draw.y_true)).sum() / len(chance)


def _fit_each(draw: Draw, seed: int, *settings: dict) -> list[PartialWPU]:
    """A fit for each of the settings. They share one learned ranking."""
    with TemporaryDirectory() as cache:
        models = (PartialWPU(random_state=seed, memory=cache, **x) for x in settings)
        return [model.fit(draw.X, draw.y) for model in models]


def _fit_plain(draw: Draw, seed: int, alpha: float = 0.0) -> PartialWPU:
    model = PartialWPU(draw.prior, alpha=alpha, guide=None, random_state=seed)
    return model.fit(draw.X, draw.y)


def skpuot(name: str, size: str, seed: int) -> dict[str, float]:
    """Accuracy with and without the guide and the prior; the prior; calibration."""
    draw = problems.draw(name, size, seed)
    guided, unaided = _fit_each(draw, seed, {"prior": draw.prior}, {})
    low, high = unaided.prior_interval_
    return {
        "guided": _accuracy(guided, draw),
        "guide alone": _top_k_accuracy(guided.reward_, draw),
        "plain": _accuracy(_fit_plain(draw, seed), draw),
        "guided, no prior": _accuracy(unaided, draw),
        "prior error": abs(unaided.prior_ - draw.prior),
        "coverage": low <= draw.prior <= high,
        "width": high - low,
        "guided calibration": _calibration_error(guided, draw),
        "unaided calibration": _calibration_error(unaided, draw),
    }


def classifiers(name: str, size: str, seed: int) -> dict[str, float]:
    """The peers' accuracy, given the true prior."""
    draw = problems.draw(name, size, seed)
    forest = peers.forest(draw, seed)
    spread = forest[draw.y == 0].std()
    scores = {
        "forest": forest,
        "forest and SVM": forest / spread + peers.svm(draw, seed),
        "pulearn": peers.pulearn_bagging(draw, seed),
        "pu-toolbox": peers.toolbox_pusb(draw),
    }
    return {peer: _top_k_accuracy(score, draw) for peer, score in scores.items()}


def priors(name: str, size: str, seed: int) -> dict[str, float]:
    """The error of a peer's estimate of the prior."""
    draw = problems.draw(name, size, seed)
    # With "balanced", rare positives are never out of bag in recent scikit-learn.
    scores = zscore(peers.forest(draw, seed, "balanced_subsample")) + peers.svm(
        draw, seed
    )
    return {"best bin": abs(peers.best_bin_prior(scores, draw.y) - draw.prior)}


def wrong_labels(name: str, size: str, seed: int) -> dict[str, float]:
    """Accuracy with a tenth of P wrong, with and without the suggested `alpha`."""
    clean, noisy = problems.draw_with_wrong_labels(name, WRONG_SHARE, seed)
    alpha = clean.prior * WRONG_SHARE / (1 - WRONG_SHARE)
    told = {"prior": clean.prior}
    guided = _fit_each(clean, seed, told)
    guided += _fit_each(noisy, seed, told, told | {"alpha": alpha})
    plain = [_fit_plain(draw, seed) for draw in (clean, noisy)]
    plain.append(_fit_plain(noisy, seed, alpha))
    return {
        f"{label}, {case}": _accuracy(model, clean)
        for label, models in (("guided", guided), ("plain", plain))
        for case, model in zip(WRONG_CASES, models, strict=True)
    }
