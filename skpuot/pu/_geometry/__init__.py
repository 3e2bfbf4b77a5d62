"""What the pool's own neighbour graph adds to the ranking and to the count."""

from skpuot.pu._geometry._clusters import PriorPosterior
from skpuot.pu._geometry._geometry import Geometry, learn_geometry
from skpuot.pu._geometry._lesson import learn_again, share_out, teach_kernel
