import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

from skpuot import PartialGWPU, PartialWPU, Review, make_pu_pipeline
from skpuot.datasets import make_pu_blobs
from tests.review.conftest import FirstColumn

X, Y, _ = make_pu_blobs(20, 100, prior=0.2, random_state=0)
X, Y = (part[np.random.default_rng(0).permutation(120)] for part in (X, Y))


def frame(rows):
    return pd.DataFrame(rows, columns=["a", "b"])


FORMS = {
    "array": np.asarray,
    "list": np.ndarray.tolist,
    "sparse": sparse.csr_matrix,
    "pandas": frame,
    "dict": lambda rows: frame(rows).to_dict("list"),
    "polars": lambda rows: pytest.importorskip("polars").DataFrame(rows, ["a", "b"]),
    "arrow": lambda rows: pytest.importorskip("pyarrow").table(frame(rows)),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_search_that_grew_ranks_as_one_that_began_whole(form):
    model = make_pu_pipeline(0.2, guide=None)
    grown, whole = Review(model, form(X[:90]), Y[:90]), Review(model, form(X), Y)
    answers = dict.fromkeys(grown.suggest(3), "no")
    grown.record(answers), whole.record(answers)
    grown.add(form(X[90:]), Y[90:])
    pd.testing.assert_frame_equal(grown.shortlist(), whole.shortlist())


def test_named_rows_keep_their_names_and_may_reorder_their_columns():
    table = frame(X).add_prefix("r", axis=0)
    review = Review(FirstColumn(), table[:90], np.where(Y[:90], "yes", "no"))
    review.add(table[90:110][["b", "a"]])
    review.add(table[110:], ["yes"] * 10)
    review.add(table[:0])
    pool = table[:110][np.r_[Y[:90] == 0, [True] * 20]]
    assert review.suggest(999).equals(pool.sort_values("a", ascending=False).index)


def test_groups_grow_with_the_rows():
    review = Review(FirstColumn(), X[:90], Y[:90], groups=np.arange(90) // 3)
    with pytest.raises(ValueError, match="groups for new rows"):
        review.add(X[90:])
    review.add(X[90:], groups=["new"] * 30)
    assert_array_equal(
        review.model_.groups_[88:92], np.array([29, 29, "new", "new"], object)
    )


def test_new_rows_have_no_pair():
    class Paired(FirstColumn):
        def fit(self, X, y, reviewed=None, pairs=None):
            self.pairs_ = pairs
            return super().fit(X, y)

    review = Review(Paired(), X[:90], Y[:90], pairs=np.arange(90))
    review.add(X[90:])
    assert_array_equal(review.model_.pairs_, np.r_[:90, [-1] * 30])
    with pytest.raises(ValueError, match="PartialWPU takes no pairs"):
        Review(PartialWPU(guide=None), X, Y, pairs=np.arange(120))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            [frame(X).add_prefix("r", axis=0)[88:92]],
            "already has rows named 'r88', 'r89'",
        ),
        ([X[90:]], "need an index too"),
        ([frame(X).assign(c=0)], "have the columns 'c'"),
        ([frame(X), Y[1:]], "inconsistent numbers"),
        ([frame(X), Y + 1], r"labels of this search are \[0, 1\]"),
    ],
)
def test_a_refused_addition_changes_nothing(arguments, message):
    review = Review(FirstColumn(), frame(X).add_prefix("r", axis=0)[:90], Y[:90])
    before = review.suggest(999)
    with pytest.raises((ValueError, TypeError), match=message):
        review.add(*arguments)
    assert review.suggest(999).equals(before)


def test_what_cannot_grow():
    with pytest.raises(ValueError, match="but the new rows"):
        Review(FirstColumn(), X, Y).add(X[:, :1])
    with pytest.raises(ValueError, match="matrix of distances"):
        Review(PartialWPU(metric="precomputed", guide=None), cdist(X, X), Y).add(
            cdist(X[:1], X)
        )
    with pytest.raises(ValueError, match="keeps P apart"):
        Review(PartialGWPU(0.2, positives=X[:9]), X).add(X[:2], [1, 0])
