"""New rows for a fitted model, whose share or whose columns have moved."""
