"""The command ``python -m experiments.encoder``."""

from experiments.models.encoder import main

if __name__ == "__main__":
    main()
