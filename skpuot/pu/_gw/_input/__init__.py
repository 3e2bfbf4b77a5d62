"""Every check of the input, which becomes one frozen value that names its mode."""

from skpuot.pu._gw._input._settings import GWSettings, Mode
from skpuot.pu._gw._input._sources import TwoSources, read_sources
from skpuot.pu._gw._input._tables import EncodedRows, read_new_rows
