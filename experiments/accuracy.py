"""Accuracy, the prior and calibration beside other methods."""

from experiments.paper.comparison.accuracy import main

if __name__ == "__main__":
    main()
