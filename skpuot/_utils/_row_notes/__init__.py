"""What only an encoder can see of some rows, and the estimator after it must know."""

from skpuot._utils._row_notes._groups import (
    ENTITIES,
    find_group_key,
    name_matches,
    names_entities,
    rarer_rows,
    read_key,
)
from skpuot._utils._row_notes._notes import (
    add_notes,
    blank_rows,
    noted_groups,
    noted_sources,
)
