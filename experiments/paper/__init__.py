"""The paper's tables, and further experiments on its tasks."""
