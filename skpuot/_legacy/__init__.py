"""All that only the pickles of earlier releases need, in one module for each class.

Only a `__setstate__` may use it. It imports nothing of the package but `_utils`, so
that no later change can alter what an old model gives.
"""
