"""The data sets of Chapel, Alaya and Gasso (2020)."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Bunch, check_random_state

from skpuot._utils import Seed, check_choice, check_real
from skpuot.datasets._cache import DataHome, load
from skpuot.datasets._catalog import CATALOG, OFFICE_COUNTS, OFFICE_FEATURES, Dataset

Fetched: TypeAlias = Bunch | tuple[NDArray[np.float64], NDArray[np.int64]]


def fetch_mushrooms(
    *,
    data_home: DataHome = None,
    download_if_missing: bool = True,
    return_X_y: bool = False,
) -> Fetched:
    """Load Mushrooms: 8,124 rows, 112 one-hot columns; 1 is poisonous, 2 edible.

    Parameters
    ----------
    data_home : str or path, default=None
        The folder that holds ``<name>.npz``, or receives it after a download. By
        default ``$SKPUOT_DATA``, or else ``~/skpuot_data``. It may be read-only.
    download_if_missing : bool, default=True
        If False, a missing file raises ``FileNotFoundError``.
    return_X_y : bool, default=False
        If True, return ``(data, target)``.

    Returns
    -------
    dataset : Bunch or tuple
        ``data`` is float64 and unscaled, ``target`` holds the integer classes,
        ``positive`` is the class that the paper takes as positive, and ``DESCR``
        says what the data are and whose.

    Raises
    ------
    OSError
        If the data can be neither read nor downloaded. The message says which file
        to put where.

    Examples
    --------
    >>> from skpuot.datasets import fetch_mushrooms
    >>> fetch_mushrooms().data.shape  # doctest: +SKIP
    (8124, 112)
    """
    return _fetch("mushrooms", data_home, download_if_missing, return_X_y)


def fetch_shuttle(
    *,
    data_home: DataHome = None,
    download_if_missing: bool = True,
    return_X_y: bool = False,
) -> Fetched:
    """Load Statlog Shuttle: 58,000 rows, 9 integer columns, classes 1 to 7.

    Parameters and result are as for :func:`fetch_mushrooms`.

    Examples
    --------
    >>> from skpuot.datasets import fetch_shuttle
    >>> fetch_shuttle().data.shape  # doctest: +SKIP
    (58000, 9)
    """
    return _fetch("shuttle", data_home, download_if_missing, return_X_y)


def fetch_pageblocks(
    *,
    data_home: DataHome = None,
    download_if_missing: bool = True,
    return_X_y: bool = False,
) -> Fetched:
    """Load Page Blocks: 5,473 rows, 10 columns, classes 1 (text) to 5.

    Parameters and result are as for :func:`fetch_mushrooms`.

    Examples
    --------
    >>> from skpuot.datasets import fetch_pageblocks
    >>> fetch_pageblocks().data.shape  # doctest: +SKIP
    (5473, 10)
    """
    return _fetch("pageblocks", data_home, download_if_missing, return_X_y)


def fetch_usps(
    *,
    data_home: DataHome = None,
    download_if_missing: bool = True,
    return_X_y: bool = False,
) -> Fetched:
    """Load the USPS digits: 9,298 images of 16 x 16 pixels in [-1, 1].

    The target is the digit, and the paper's positive class is 0.
    Parameters and result are as for :func:`fetch_mushrooms`.

    Examples
    --------
    >>> from skpuot.datasets import fetch_usps
    >>> fetch_usps().data.shape  # doctest: +SKIP
    (9298, 256)
    """
    return _fetch("usps", data_home, download_if_missing, return_X_y)


def fetch_connect4(
    *,
    data_home: DataHome = None,
    download_if_missing: bool = True,
    return_X_y: bool = False,
) -> Fetched:
    """Load Connect-4: 67,557 positions, 126 one-hot columns; 1 win, 0 draw, -1 loss.

    Parameters and result are as for :func:`fetch_mushrooms`.

    Examples
    --------
    >>> from skpuot.datasets import fetch_connect4
    >>> fetch_connect4().data.shape  # doctest: +SKIP
    (67557, 126)
    """
    return _fetch("connect4", data_home, download_if_missing, return_X_y)


def fetch_spambase(
    *,
    data_home: DataHome = None,
    download_if_missing: bool = True,
    return_X_y: bool = False,
) -> Fetched:
    """Load Spambase: 4,601 e-mails, 57 columns; 1 is spam and 0 is not.

    Parameters and result are as for :func:`fetch_mushrooms`.

    Examples
    --------
    >>> from skpuot.datasets import fetch_spambase
    >>> fetch_spambase().data.shape  # doctest: +SKIP
    (4601, 57)
    """
    return _fetch("spambase", data_home, download_if_missing, return_X_y)


def fetch_mnist(
    *,
    data_home: DataHome = None,
    download_if_missing: bool = True,
    return_X_y: bool = False,
) -> Fetched:
    """Load MNIST: 70,000 images of 28 x 28 pixels in [0, 255], 440 MB as float64.

    The first 60,000 rows are the training set.
    Parameters and result are as for :func:`fetch_mushrooms`.

    Examples
    --------
    >>> from skpuot.datasets import fetch_mnist
    >>> fetch_mnist().data.shape  # doctest: +SKIP
    (70000, 784)
    """
    return _fetch("mnist", data_home, download_if_missing, return_X_y)


def fetch_colored_mnist(
    *,
    green_share: float = 0.1,
    random_state: Seed = None,
    data_home: DataHome = None,
    download_if_missing: bool = True,
    return_X_y: bool = False,
) -> Fetched:
    """Load MNIST at 14 x 14 pixels, with each image either red or green.

    Every second pixel is kept. Columns 0 to 195 are the red channel and 196 to 391
    the green one, and the channel that an image does not use is zero. The paper
    draws P at ``green_share=0.1`` and U at ``green_share=1``.

    Parameters
    ----------
    green_share : float in [0, 1], default=0.1
        The share of images that are green, whatever their digit.
    random_state : int, RandomState instance or None, default=None
        Seeds the choice of the green images. With None, each call draws anew.
    data_home, download_if_missing, return_X_y
        As for :func:`fetch_mushrooms`. The file is ``mnist.npz``.

    Returns
    -------
    dataset : Bunch or tuple
        As for :func:`fetch_mushrooms`, and ``is_green``, a boolean for each row.

    Examples
    --------
    >>> from skpuot.datasets import fetch_colored_mnist
    >>> digits = fetch_colored_mnist(random_state=0)  # doctest: +SKIP
    >>> digits.data.shape, int(digits.is_green.sum())  # doctest: +SKIP
    ((70000, 392), 7000)
    """
    green_share = check_real(green_share, "green_share", low=0, high=1)
    rng = check_random_state(random_state)
    images, y = load(CATALOG["mnist"], data_home, download_if_missing)
    n = len(images)
    is_green = rng.permutation(n) < round(green_share * n)
    X = np.zeros((n, 2, 14, 14))
    X[np.arange(n), is_green.astype(int)] = images.reshape(n, 28, 28)[:, ::2, ::2]
    bunch = _bunch(CATALOG["mnist"], X.reshape(n, -1), y)
    bunch.DESCR = f"A red and a green 14 x 14 channel, made from: {bunch.DESCR}"
    bunch.is_green = is_green
    return (bunch.data, bunch.target) if return_X_y else bunch


def fetch_office_caltech(
    domain: str = "caltech",
    *,
    features: str = "surf",
    data_home: DataHome = None,
    download_if_missing: bool = True,
    return_X_y: bool = False,
) -> Fetched:
    """Load features of one domain of Office-Caltech10, photographs of ten objects.

    Classes 1 to 10 are backpack, bike, calculator, headphones, keyboard, laptop,
    monitor, mouse, mug and projector. Row i need not be the same image in two
    kinds of features.

    Parameters
    ----------
    domain : {"caltech", "amazon", "webcam", "dslr"}, default="caltech"
        The source of the images: 1,123, 958, 295 and 157 of them.
    features : {"surf", "decaf", "resnet50"}, default="surf"
        800 counts of visual words, 4,096 DeCAF6 activations, or 2,048 pooled
        ResNet-50 activations. The last are not in the paper and cannot be
        downloaded: ``datasets/resnet50_features.py`` in the repository derives them.
    data_home, download_if_missing, return_X_y
        As for :func:`fetch_mushrooms`. The file is
        ``office_caltech_<features>_<domain>.npz``.

    Returns
    -------
    dataset : Bunch or tuple
        As for :func:`fetch_mushrooms`.

    Examples
    --------
    >>> from skpuot.datasets import fetch_office_caltech
    >>> fetch_office_caltech("dslr", features="decaf").data.shape  # doctest: +SKIP
    (157, 4096)
    """
    check_choice(domain, "domain", OFFICE_COUNTS)
    check_choice(features, "features", OFFICE_FEATURES)
    name = f"office_caltech_{features}_{domain}"
    return _fetch(name, data_home, download_if_missing, return_X_y)


def _fetch(
    name: str, data_home: DataHome, download_if_missing: bool, return_X_y: bool
) -> Fetched:
    dataset = CATALOG[name]
    bunch = _bunch(dataset, *load(dataset, data_home, download_if_missing))
    return (bunch.data, bunch.target) if return_X_y else bunch


def _bunch(dataset: Dataset, X: NDArray[Any], y: NDArray[Any]) -> Bunch:
    # The files hold small unsigned integers, whose differences would wrap around.
    return Bunch(
        data=np.ascontiguousarray(X, dtype=np.float64),
        target=y.astype(np.int64),
        positive=dataset.positive,
        DESCR=dataset.description,
    )
