"""Graphs on rows: nearest neighbours, diffusion along the links, and cuts."""

from skpuot._graph._graph import Graph, diffuse
from skpuot._graph._neighbors import (
    NeighborGraph,
    k_nearest,
    link,
    shared_neighbor_graph,
    top_k,
)
