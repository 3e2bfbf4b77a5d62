"""What users store: plain data with a format number, and the way from older formats.

It imports nothing of the package but `_utils`, so that no later change can alter what
a stored model gives.
"""

from skpuot._storage import _formats
from skpuot._storage._frames import plain_frame
from skpuot._storage._modules import restore_old_names
from skpuot._storage._records import stored
from skpuot._storage._state import FORMAT, Stored
