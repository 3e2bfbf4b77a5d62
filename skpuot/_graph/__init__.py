"""Graphs on rows: nearest neighbours, diffusion along the links, and cuts."""

from skpuot._graph._neighbors import NeighborGraph, diffuse, k_nearest, top_k
