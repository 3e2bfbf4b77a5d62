"""Transport in one feature space, for `PartialWPU` and `MultiPartialWPU`."""

from skpuot.pu._w._cache import as_memory, call_cached
from skpuot.pu._w._extension import Extension
from skpuot.pu._w._guide import STACK_WEIGHT, Guide, check_guide, learn_guide
from skpuot.pu._w._held_out import HeldOut, fingerprint, keep_for_later
from skpuot.pu._w._margins import Margins, count_partners
from skpuot.pu._w._own_metric import metric_beats_guide
from skpuot.pu._w._probes import learned_probes, random_probes
from skpuot.pu._w._problem import Problem, Solution
from skpuot.pu._w._rule import Rule
from skpuot.pu._w._selection import Selector
