"""Ways round the inputs on which the general solver is slow, and the choice of one."""

from skpuot.solvers._sparse._routes._candidates import Candidates
from skpuot.solvers._sparse._routes._router import is_large
