"""The guide: a learned score of each row, which transport earns by selecting it."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from sklearn.base import BaseEstimator, clone

from skpuot._utils import FloatArray, Matrix, PUData
from skpuot.pu._geometry import Geometry, learn_again, learn_geometry
from skpuot.ranking import (
    Blend,
    Effort,
    Ranking,
    Stack,
    StackedRanker,
    can_rank,
    draw_training_set,
    fit_classifier,
    fit_ranker,
    join_rounds,
    refine_classifier,
)

# Distances add less to the stack than to a single classifier, so it counts for more.
STACK_WEIGHT = 3.0


class Rewards(NamedTuple):
    """What gives a new row its reward, and the training rows' held-out rewards."""

    blend: Blend | None
    of_rows: FloatArray


@dataclass(frozen=True)
class Guide:
    """The first round of learning, which no prior affects, and its scores of X."""

    model: BaseEstimator
    ranking: Ranking
    scores: FloatArray
    effort: Effort
    geometry: Geometry | None = None

    def rewards(
        self, X: Matrix, prior: float, noise_rate: float, deviation: float
    ) -> Rewards:
        """Run the second round, and scale the scores to a multiple of `deviation`."""
        first = self.ranking
        if isinstance(first, Stack) and self.geometry is not None:
            first, second = learn_again(self.geometry, first, prior, noise_rate)
            deviation *= STACK_WEIGHT
        else:
            second = refine_classifier(
                first, self.model, prior, noise_rate, self.effort
            )
        blend, scores = join_rounds(first, self.scores, second, X, self.effort)
        return Rewards(blend.times(deviation), deviation * scores)

    def own_fold_scores(self) -> FloatArray | None:
        """Return these for the rows of X, if all have one and they tell rows apart."""
        scores = self.ranking.training.sample.spread(self.ranking.own_fold)
        return scores if scores.std() > 1e-7 else None


def check_guide(guide: Any) -> None:
    """Refuse anything but None, "auto" or a classifier that can rank rows."""
    is_auto = isinstance(guide, str) and guide == "auto"
    if not (guide is None or is_auto or can_rank(guide)):
        raise ValueError(
            'guide must be None, "auto" or an instance of a scikit-learn classifier '
            f"with predict_proba or decision_function; got {guide!r}."
        )


def learn_guide(data: PUData, guide: str | BaseEstimator, effort: Effort) -> Guide:
    """Run the first round. A ranker takes from `effort` what it has not set itself."""
    guide = StackedRanker() if isinstance(guide, str) else clone(guide)
    if isinstance(guide, StackedRanker):
        guide.set_params(
            n_jobs=guide.n_jobs or effort.n_jobs,
            verbose=guide.verbose or effort.verbose,
            random_state=effort.seed
            if guide.random_state is None
            else guide.random_state,
        )
        ranker, stack, scores = fit_ranker(guide, data)
        return Guide(ranker, stack, scores, effort, learn_geometry([stack]))
    ranking = fit_classifier(draw_training_set(data, effort.seed), guide, effort)
    return Guide(guide, ranking, ranking.score_training_rows(data.X, effort), effort)
