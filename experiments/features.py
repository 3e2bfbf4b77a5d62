"""Wasserstein features beside pixels and TF-IDF."""

from experiments.models.features import main

if __name__ == "__main__":
    main()
