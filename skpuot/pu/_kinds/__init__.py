"""What only `MultiPartialWPU` needs."""

from skpuot.pu._kinds._labels import Kinds, check_priors, code_labels, read_kinds
from skpuot.pu._kinds._learning import KindGuide
from skpuot.pu._kinds._shares import joint_posteriors
from skpuot.pu._kinds._transport import KindRule, KindTransport
