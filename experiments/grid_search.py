"""The prior that a grid search chooses."""

from experiments.paper.grid_search import main

if __name__ == "__main__":
    main()
