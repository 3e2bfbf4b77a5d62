"""
Search a table until it is safe to stop
=======================================

A hundred customers are known to be leaving, and each check of another one takes a phone
call. `skpuot.Review` says whom to call and why, learns from the answers, counts the
leavers that are left, and says when nine in ten have been found.
"""

# %%
import textwrap

import matplotlib.pyplot as plt
import pandas as pd

from skpuot import Review, make_pu_pipeline
from skpuot.datasets import make_pu_table
from skpuot.plot import ReviewDisplay

X, y, y_true = make_pu_table(n_positive=100, n_unlabeled=3000, random_state=0)
X = X.set_index("customer_id")
truth = pd.Series(y_true, X.index)  # Stands in for the phone calls.

review = Review(make_pu_pipeline(), X, y)
review.shortlist(5, reasons=2)

# %%
# The top of the list says little about the rest of it. A round that counts draws its
# rows at random from the whole ranking.
review.record(truth[review.suggest(100, aim="count")])
total = review.estimate()
print(f"Estimated: {total.count:.0f} ({total.low:.0f} to {total.high:.0f})")
print(f"True: {y_true[y == 0].sum()}")

# %%
# Every further round learns from the answers and takes the best rows. At any time,
# `status` sums the search up in a paragraph for a report.
while not review.can_stop(recall=0.9, confidence=0.95):
    review.record(truth[review.suggest(200)])
print(textwrap.fill(str(review.status(recall=0.9))))

# %%
# Most leavers turn up early. The flat stretch is the price of being 95% sure that few
# are left.
fig, ax = plt.subplots(figsize=(6.5, 4), layout="constrained")
ReviewDisplay.from_review(review, ax=ax)
ax.axhline(y_true[y == 0].sum(), color="black", linestyle=":", label="True total")
ax.legend(loc="lower right")
plt.show()
