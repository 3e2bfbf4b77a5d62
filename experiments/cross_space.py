"""Partial GW when P and U share no feature."""

from experiments.paper.cross_space import main

if __name__ == "__main__":
    main()
