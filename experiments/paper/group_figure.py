"""The supplement's Figure 2: one small plan with and without group constraints."""

from itertools import count

import numpy as np
from matplotlib.figure import Figure

import skpuot
from experiments.common import Picture
from experiments.tasks import Draw, Floats
from skpuot.datasets import make_pu_blobs

SIZE, PRIOR = 10, 0.6


def toy_draw(seed: int) -> Draw:
    """Ten positives and ten unlabeled rows, of which six are positive."""
    X, y, y_true = make_pu_blobs(
        SIZE, SIZE, prior=PRIOR, separation=4.0, random_state=seed
    )
    return Draw(X[y == 1], X[y == 0], y_true[y == 0], PRIOR)


def shares(draw: Draw, *, group_constraints: bool) -> Floats:
    """The share of each row of U that goes to each positive, and last to the dummy."""
    model = skpuot.PartialWPU(PRIOR, guide=None, group_constraints=group_constraints)
    moved = SIZE * model.fit(draw.X, draw.y).plan_.toarray()
    return np.column_stack([moved, 1 - moved.sum(axis=1)])


def is_split(plan: Floats) -> np.ndarray:
    """Which rows go partly to positives and partly to the dummy."""
    return (plan[:, -1] > 1e-9) & (plan[:, -1] < 1 - 1e-9)


def picture() -> list[Picture]:
    """Draw the first seed at which the plain linear program splits a row."""
    draw = next(
        draw
        for draw in map(toy_draw, count())
        if is_split(shares(draw, group_constraints=False)).any()
    )
    order = np.argsort(-draw.y_true, kind="stable")
    figure = Figure(figsize=(10, 3.4), layout="constrained")
    points, *panels = figure.subplots(1, 3)

    points.scatter(*draw.positives.T, c="black", marker="+", label="P")
    for label, marker, name in [(1, "o", "U, positive"), (0, "x", "U, negative")]:
        rows = draw.unlabeled[draw.y_true == label]
        points.scatter(*rows.T, c="tab:blue", marker=marker, label=name)
    for number, point in enumerate(draw.unlabeled[order], start=1):
        points.annotate(number, point, (4, 3), textcoords="offset points", fontsize=8)
    points.set(title="Data", xticks=[], yticks=[])
    points.margins(0.1)
    points.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3, fontsize=8)

    for ax, grouped in zip(panels, (False, True), strict=True):
        plan = shares(draw, group_constraints=grouped)[order]
        image = ax.imshow(plan, cmap="Blues", vmin=0, vmax=1)
        ax.axhline(draw.y_true.sum() - 0.5, color="black", linewidth=0.8)
        ax.axvline(SIZE - 0.5, color="black", linewidth=0.8)
        ax.set_title(f"group_constraints={grouped}")
        ax.set_xticks([(SIZE - 1) / 2, SIZE], ["P", "dummy"])
        ax.set_yticks(range(SIZE), range(1, SIZE + 1))
        ax.set_ylabel("U: negatives below the line")
        for row in np.flatnonzero(is_split(plan)):
            ax.get_yticklabels()[row].set(color="tab:red", fontweight="bold")
    figure.colorbar(image, ax=panels, label="Share of the row's mass", shrink=0.85)
    return [Picture("group_constraints", figure, dpi=90)]
