"""The steps of the migrations, and the code that only old models run.

There is a module for each public class. Importing it registers its steps.
"""

from skpuot._storage._formats import (
    encoder,
    partial_gw,
    partial_transport,
    partial_w,
    ranking,
    review,
    solvers,
)
