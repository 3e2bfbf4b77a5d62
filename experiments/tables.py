"""Reproduce the paper's tables, as ``python -m experiments tables`` does."""

import sys

from experiments.common.command import main

if __name__ == "__main__":
    main(["tables", *sys.argv[1:]])
