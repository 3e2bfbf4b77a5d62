"""The front door for raw tables."""

from typing import Any

from sklearn.pipeline import Pipeline

from skpuot.preprocessing import TableEncoder
from skpuot.pu._partial_w import PartialWPU
from skpuot.pu._w import as_memory


def make_pu_pipeline(prior: float | str = "auto", **params: Any) -> Pipeline:
    """Make a model that takes a raw table: gaps, categories, dates and text.

    A pandas or polars frame goes in as it comes from a file or a database. Columns
    that identify rows are dropped, and an identifier that repeats serves as `groups`.
    Rows with no value at all are never selected or counted. Arrays and sparse matrices
    pass through. A Dask frame or array stays in its partitions.

    Parameters
    ----------
    prior : float or "auto", default="auto"
        Share of positives among the unlabeled rows, in (0, 1].
    **params
        Other parameters of :class:`PartialWPU`. Here `memory` caches the encoder too.

    Returns
    -------
    Pipeline
        The steps are "encode", a :class:`TableEncoder`, and "pu", a
        :class:`PartialWPU`. Give `fit` the latter's arguments as ``pu__groups=`` and
        so on, or by their own names if metadata routing is on.

    Examples
    --------
    >>> from skpuot import make_pu_pipeline
    >>> from skpuot.datasets import make_pu_table
    >>> X, y, y_true = make_pu_table(60, 600, random_state=0)
    >>> X = X.set_index("customer_id")
    >>> model = make_pu_pipeline(prior=0.05).fit(X, y)
    >>> model.predict_proba(X).shape
    (660, 2)
    >>> int(model["pu"].transduction_[y == 0].sum())
    30
    """
    model = PartialWPU(prior, **params)
    # A global transform_output="pandas" would refuse the sparse rows of free text.
    encoder = TableEncoder().set_output(transform="default")
    memory = model.memory and as_memory(model.memory)
    return Pipeline([("encode", encoder), ("pu", model)], memory=memory)
