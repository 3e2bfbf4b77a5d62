"""The search on the samples' distances: many starts, and their criterion."""

from skpuot.pu._gw._search._multistart import START_KINDS, MultiStart, Start
