"""What is recorded of one method on one draw."""

from functools import partial

import numpy as np
from sklearn import metrics

from experiments.common import Record, with_warnings
from experiments.field.peers import PEERS, peer_scores
from experiments.field.suites import Draw, Task
from skpuot import PartialWPU, make_pu_pipeline

TOP = 200


def ranking(suite: str, draw: Draw, scores: np.ndarray) -> float:
    """The AUC on a species' survey, or else the average precision on U."""
    if suite == "species":
        return metrics.roc_auc_score(draw.y_test, scores)
    return draw.average_precision(scores)


def measure_peer(name: str, suite: str, draw: Draw, seed: int) -> Record:
    return {"score": ranking(suite, draw, peer_scores(name, suite, draw, seed))}


def measure_skpuot(suite: str, draw: Draw, seed: int) -> Record:
    """One fit with no setting and no prior, as a new user would make it."""
    model, raised = with_warnings(
        make_pu_pipeline(random_state=seed).fit, draw.X, draw.y
    )
    figures = {
        "prior": model["pu"].prior_,
        "low": model["pu"].prior_interval_[0],
        "high": model["pu"].prior_interval_[1],
        "warnings": " ".join(raised) or None,
    }
    if suite != "species":
        figures["true_prior"] = draw.prior
        figures |= without_transport(draw, model["pu"])
    X = draw.X_test if suite == "species" else draw.X
    figures["score"] = ranking(suite, draw, model.decision_function(X))
    if suite == "tables" and draw.X_test is not None:
        fresh = model.decision_function(draw.X_test)
        figures["fresh"] = metrics.average_precision_score(draw.y_test, fresh)
    return figures


def without_transport(draw: Draw, fitted: PartialWPU) -> Record:
    """The ranking by the guide's score alone, and its top k against transport's k."""
    in_pool = draw.y == 0
    truth, labels = draw.y_true[in_pool], fitted.transduction_[in_pool]
    ranks = np.argsort(-fitted.reward_[in_pool], kind="stable").argsort()
    return {
        "score_by_guide": draw.average_precision(fitted.reward_),
        "f1": metrics.f1_score(truth, labels),
        "f1_by_guide": metrics.f1_score(truth, ranks < labels.sum()),
    }


def measure_probabilities(suite: str, draw: Draw, seed: int) -> Record:
    """How far the probabilities can be believed when the true prior is given."""
    model = make_pu_pipeline(draw.prior, random_state=seed)
    in_pool, truth = draw.y == 0, draw.y_true[draw.y == 0]
    chances = model.fit(draw.X, draw.y).predict_proba(draw.X)[in_pool, 1]
    whole = np.nan
    if seed == 0:
        model.set_params(pu__population="all").fit(draw.X, draw.y)
        whole = model["pu"].held_out_proba_.mean()
    top = np.argsort(-chances, kind="stable")[:TOP]
    return {
        "brier": metrics.brier_score_loss(truth, chances),
        "base_brier": truth.var(),
        "top_sum": chances[top].sum(),
        "top_positives": truth[top].sum(),
        "mean_of_all": whole,
        "share_of_all": draw.y_true.mean(),
    }


METHODS = {name: partial(measure_peer, name) for name in PEERS} | {
    "skpuot": measure_skpuot,
    "probabilities": measure_probabilities,
}


def measure(method: str, task: Task, seed: int) -> Record:
    """The record of one fit."""
    figures = METHODS[method](task.suite, task.draw(seed), seed)
    return {"stamp": task.stamp, "source": task.source} | figures
