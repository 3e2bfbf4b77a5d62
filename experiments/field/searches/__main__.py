"""Run ``python -m experiments.field.searches``."""

from experiments.field.searches.command import main

if __name__ == "__main__":
    main()
