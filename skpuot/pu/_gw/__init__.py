"""What only `PartialGWPU` needs."""

from skpuot.pu._gw._landmarks import draw_landmarks
from skpuot.pu._gw._out_of_sample import fit_nearness, nearness, place_threshold
from skpuot.pu._gw._plan import finish
from skpuot.pu._gw._problem import PUProblem
from skpuot.pu._gw._score import score_shape
from skpuot.pu._gw._search import START_KINDS, Start, agreement
from skpuot.pu._gw._space import Space, check_positives, check_same_features
