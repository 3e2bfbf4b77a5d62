"""Run ``python -m experiments.field``."""

from experiments.field.command import main

if __name__ == "__main__":
    main()
