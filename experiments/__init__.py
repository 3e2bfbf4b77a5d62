"""Commands that produce every figure in the docs: ``python -m experiments.NAME``.

The modules here only start a command, but for `tasks`, the paper's data. The work is
in the folders, and what all of them need is in `common`.
"""
