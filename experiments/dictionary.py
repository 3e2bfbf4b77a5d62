"""The Wasserstein dictionary beside NMF."""

from experiments.models.dictionary import main

if __name__ == "__main__":
    main()
