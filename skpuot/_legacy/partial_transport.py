"""What a `PartialTransportFeatures` that was fitted by release 0.1 needs."""

from typing import Any


def migrate(state: dict[str, Any]) -> dict[str, Any]:
    """Return a pickle's attributes as this release reads them."""
    missing: dict[str, Any] = {"row_sketches_": None, "effective_metric_params_": {}}
    return missing | state if "potentials_" in state else state
