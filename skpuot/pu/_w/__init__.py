"""What only `PartialWPU` needs."""

from skpuot.pu._w._margins import Margins
from skpuot.pu._w._selection import Selection, Selector
