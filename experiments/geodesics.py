"""Wasserstein PCA beside PCA."""

from experiments.models.geodesics import main

if __name__ == "__main__":
    main()
