"""The Wasserstein RBM beside scikit-learn's."""

from experiments.models.rbm import main

if __name__ == "__main__":
    main()
