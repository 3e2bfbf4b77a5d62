"""Known positives from one domain, and a pool from another."""
