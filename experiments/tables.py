"""The paper's tables beside the published figures."""

from experiments.paper.tables import main

if __name__ == "__main__":
    main()
