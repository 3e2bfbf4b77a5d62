"""Run ``python -m experiments.screening``."""

from experiments.screening.command import main

if __name__ == "__main__":
    main()
