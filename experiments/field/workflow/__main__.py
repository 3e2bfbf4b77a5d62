"""Run ``python -m experiments.field.workflow``."""

from experiments.field.workflow.command import main

if __name__ == "__main__":
    main()
