"""The search on the samples' distances: many starts, their criterion, and the plan."""

from skpuot.pu._gw._search._multistart import START_KINDS, MultiStart, Start
from skpuot.pu._gw._search._plan import finish, match_rows, plan_in_blocks
from skpuot.pu._gw._search._shared_space import SharedSpace
