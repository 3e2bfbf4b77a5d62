"""The parts of ``python -m experiments.tables``."""
