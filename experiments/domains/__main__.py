"""Run ``python -m experiments.domains``."""

from experiments.domains.command import main

if __name__ == "__main__":
    main()
