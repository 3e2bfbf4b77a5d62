"""Run ``python -m experiments``."""

import sys

from experiments.common.command import main

if __name__ == "__main__":
    main(sys.argv[1:])
