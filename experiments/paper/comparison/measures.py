"""What is measured on one draw. Hidden labels are used for scoring only."""

import numpy as np
from scipy.stats import zscore

from experiments.paper.comparison import peers, problems
from experiments.tasks import Draw, Floats
from skpuot import PartialWPU, prior_path

WRONG_SHARE = 0.1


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


def skpuot(name: str, size: str, seed: int) -> dict[str, float]:
    """Accuracy with and without the guide and the prior; the prior; calibration."""
    draw = problems.draw(name, size, seed)
    X, y = draw.X, draw.y
    plain = PartialWPU(draw.prior, guide=None, random_state=seed).fit(X, y)
    guided = PartialWPU(draw.prior, guide="auto", random_state=seed).fit(X, y)
    unaided = PartialWPU(random_state=seed).fit(X, y)
    default = PartialWPU(unaided.prior_, guide=None, random_state=seed).fit(X, y)
    low, high = unaided.prior_interval_
    return {
        "guided": _accuracy(guided, draw),
        "guide alone": _top_k_accuracy(guided.reward_, draw),
        "plain": _accuracy(plain, draw),
        "guided, no prior": _accuracy(unaided, draw),
        "plain, no prior": _accuracy(default, draw),
        "prior error": abs(unaided.prior_ - draw.prior),
        "coverage": low <= draw.prior <= high,
        "width": high - low,
        "guided calibration": _calibration_error(guided, draw),
        "plain calibration": _calibration_error(plain, draw),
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
    """The errors of other estimates of the prior."""
    draw = problems.draw(name, size, seed)
    # With "balanced", rare positives are never out of bag in recent scikit-learn.
    scores = zscore(peers.forest(draw, seed, "balanced_subsample")) + peers.svm(
        draw, seed
    )
    model = PartialWPU(guide=None, group_constraints=False)
    path = prior_path(model, draw.X, draw.y, np.arange(1, 21) / 20)
    estimates = peers.cost_curve_priors(path.priors, path.costs)
    estimates["best bin"] = peers.best_bin_prior(scores, draw.y)
    return {method: abs(value - draw.prior) for method, value in estimates.items()}


def wrong_labels(name: str, size: str, seed: int) -> dict[str, float]:
    """Accuracy with a tenth of P wrong, as `alpha` grows from the suggested value."""
    clean, noisy = problems.draw_with_wrong_labels(name, WRONG_SHARE, seed)
    alpha = clean.prior * WRONG_SHARE / (1 - WRONG_SHARE)
    settings = [
        ("plain, clean", clean, None, 0),
        ("plain, clean, alpha", clean, None, alpha),
        ("plain, wrong", noisy, None, 0),
        ("plain, wrong, alpha", noisy, None, alpha),
        ("plain, wrong, 2 alpha", noisy, None, 2 * alpha),
        ("guided, clean", clean, "auto", 0),
        ("guided, wrong", noisy, "auto", 0),
        ("guided, wrong, alpha", noisy, "auto", alpha),
    ]
    results = {}
    for label, draw, guide, slack in settings:
        model = PartialWPU(draw.prior, alpha=slack, guide=guide, random_state=seed)
        results[label] = _accuracy(model.fit(draw.X, draw.y), draw)
    return results
