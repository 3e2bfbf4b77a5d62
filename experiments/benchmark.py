"""Speed and memory beside a peer."""

from experiments.benchmarks._command import main

if __name__ == "__main__":
    main()
