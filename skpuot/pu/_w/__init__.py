"""What only `PartialWPU` needs."""

from skpuot.pu._w._extension import Extension
from skpuot.pu._w._margins import Margins
from skpuot.pu._w._problem import Problem, Solution
