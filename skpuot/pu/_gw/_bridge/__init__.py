"""What links two sources: the rest of P's source, paired rows and shared columns."""

from skpuot.pu._gw._bridge._bridge import Bridge
from skpuot.pu._gw._bridge._transfer import Transfer
