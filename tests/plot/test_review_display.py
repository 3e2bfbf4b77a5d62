import matplotlib.pyplot as plt
import pytest
from numpy.testing import assert_array_equal

from skpuot import PartialWPU, Review
from skpuot.datasets import make_pu_blobs
from skpuot.plot import ReviewDisplay


def test_the_curve_follows_the_reading_under_the_estimate():
    X, y, truth = make_pu_blobs(20, 200, prior=0.1, separation=3, random_state=0)
    review = Review(PartialWPU(0.1, guide=None), X, y)
    rows = review.suggest(30)
    review.record({row: truth[row] for row in sorted(rows)})
    _, ax = plt.subplots()
    display = ReviewDisplay.from_review(review, ax=ax, color="red")
    assert_array_equal(display.line_.get_ydata(), [0, *truth[rows].cumsum()])
    assert (display.ax_, display.line_.get_color()) == (ax, "red")
    estimate, band = review.estimate(), ax.patches[0].get_bbox()
    assert ax.lines[1].get_ydata()[0] == estimate.count
    assert (band.y0, band.y1) == pytest.approx((estimate.low, estimate.high))
    plt.close(display.figure_)


def test_labels_must_be_true_or_false():
    with pytest.raises(ValueError, match="true and false"):
        ReviewDisplay(labels=[0.5, 1]).plot()
