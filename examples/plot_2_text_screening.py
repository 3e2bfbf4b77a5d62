"""
Screen documents from a few examples
====================================

Twenty documents on a topic are known, and a thousand more are unread. How many must be
read to see four in five of the others? The documents here are the opening paragraphs of
SciPy's help pages, and the topic is signal processing.
"""

# %%
import inspect
from importlib import import_module

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline

from skpuot import PartialWPU, Review

topics = "fft integrate interpolate linalg ndimage optimize signal sparse special stats"
pages = {}
for topic in topics.split():
    for name, item in inspect.getmembers(import_module(f"scipy.{topic}"), callable):
        if not name.startswith("_") and item.__doc__:
            pages[f"{topic}.{name}"] = inspect.getdoc(item).split("Parameters\n")[0]
texts = pd.Series(pages).drop_duplicates()

y_true = texts.index.to_series().str.startswith("signal.")
y = texts.index.isin(y_true[y_true].sample(20, random_state=0).index)
hidden = y_true[~y]
print(f"{hidden.sum()} of the {len(hidden)} unread pages are on the topic.")

# %%
# The model sees the text alone, as a sparse matrix. The names only label the rows.
# Twenty examples say little about the topic's share, so it gets a guess of one in ten.
model = make_pipeline(
    TfidfVectorizer(stop_words="english", sublinear_tf=True),
    PartialWPU(prior=0.1),
)
review = Review(model, texts, y, random_positives=True, random_state=0)
review.shortlist(6, reasons=2).round(2)

# %%
# A list that reaches a recall does not rest on that guess, but on ``random_positives``:
# the known documents are a random sample of the topic. The list ends where that share
# of them would have turned up, had they been hidden too. With twenty of them, the
# recall of one list strays from its aim by about 0.1.
ranking = review.shortlist(len(hidden)).index
read = np.arange(1, len(hidden) + 1)
fig, ax = plt.subplots(figsize=(6.5, 4), layout="constrained")
ax.plot(read, hidden[ranking].cumsum() / hidden.sum(), label="Best first")
ax.plot(read, read / len(hidden), ":", color="gray", label="In random order")
for recall in 0.5, 0.8:
    rows = review.shortlist(recall=recall).index
    reached = hidden[rows].sum() / hidden.sum()
    ax.plot(len(rows), reached, "o", label=f"shortlist(recall={recall})")
    print(f"Asking for {recall:.0%} lists {len(rows)} pages, which hold {reached:.0%}.")
ax.set(xlabel="Pages read", ylabel="Recall")
ax.legend()
plt.show()
