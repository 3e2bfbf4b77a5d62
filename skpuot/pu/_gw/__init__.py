"""What only `PartialGWPU` needs."""

from skpuot.pu._gw._bridge import Bridge
from skpuot.pu._gw._components import form_mixture
from skpuot.pu._gw._decision import Decision, choose_anchors, decide
from skpuot.pu._gw._input import build_bridge, pose_problem
from skpuot.pu._gw._out_of_sample import extend_margins, fit_reach, score_rows
from skpuot.pu._gw._parameters import check_parameters, init_is
from skpuot.pu._gw._posterior import Answers, Mixture, Posterior
from skpuot.pu._gw._problem import PUProblem
from skpuot.pu._gw._score import score_shape
from skpuot.pu._gw._search import START_KINDS, Start
from skpuot.pu._gw._space import Space
from skpuot.pu._gw._tables import Parts, encode, fit_columns, naming_the_encoder
