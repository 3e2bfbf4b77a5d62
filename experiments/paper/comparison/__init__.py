"""The parts of ``python -m experiments accuracy``."""
