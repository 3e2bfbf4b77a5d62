"""PU samples of labeled data, toy problems, and the data sets of Chapel et al."""

from skpuot.datasets._fetch import (
    fetch_colored_mnist,
    fetch_connect4,
    fetch_mnist,
    fetch_mushrooms,
    fetch_office_caltech,
    fetch_pageblocks,
    fetch_shuttle,
    fetch_spambase,
    fetch_usps,
)
from skpuot.datasets._sampling import make_pu
from skpuot.datasets._table import make_pu_table
from skpuot.datasets._toy import make_pu_blobs, make_pu_moons, make_pu_two_spaces

__all__ = [
    "fetch_colored_mnist",
    "fetch_connect4",
    "fetch_mnist",
    "fetch_mushrooms",
    "fetch_office_caltech",
    "fetch_pageblocks",
    "fetch_shuttle",
    "fetch_spambase",
    "fetch_usps",
    "make_pu",
    "make_pu_blobs",
    "make_pu_moons",
    "make_pu_table",
    "make_pu_two_spaces",
]
