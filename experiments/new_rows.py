"""Predictions on fresh rows beside those on U."""

from experiments.paper.new_rows import main

if __name__ == "__main__":
    main()
