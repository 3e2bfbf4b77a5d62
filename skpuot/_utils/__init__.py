"""What every layer needs: input checks, labels, rows, blocks, workers, compiling."""

from skpuot._utils._blocks import check_memory, row_blocks, working_bytes
from skpuot._utils._compile import compiled
from skpuot._utils._containers import (
    column_names,
    encode,
    last_step,
    stack_rows,
    take_rows,
)
from skpuot._utils._distances import metric_distances
from skpuot._utils._labels import (
    CLEAR_MAJORITY,
    PULabels,
    check_reviewed,
    check_row_order,
    parse_labels,
    read_labels,
    read_reviewed_labels,
    scored_positives,
    spelling,
)
from skpuot._utils._metric_params import fit_metric_params
from skpuot._utils._parallel import Workers
from skpuot._utils._partitions import (
    Partitions,
    gather,
    is_partitioned,
    map_partitions,
)
from skpuot._utils._pu_data import PUData, as_counts, read_data
from skpuot._utils._rows import (
    column_quantiles,
    group_equal_rows,
    load_rows,
    match_ranks,
    row_bytes,
    share_below,
)
from skpuot._utils._training_rows import Recogniser, sketches
from skpuot._utils._validation import (
    BoolArray,
    FloatArray,
    IndexArray,
    Matrix,
    Seed,
    check_choice,
    check_flag,
    check_floats,
    check_integer,
    check_real,
    check_rows,
    check_sample_weight,
    check_weights,
    read_rows,
    warn_unconverged,
)
