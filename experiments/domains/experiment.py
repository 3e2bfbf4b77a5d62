"""Find one class across domains: with the same columns, with a bridge, or by reviews.

The peers coral and subspace need skada. Without --data, cells and tables are left out.
"""

from collections.abc import Iterator

from experiments.common import Case, Options, Part, Record, timed, with_peak_memory
from experiments.domains import report
from experiments.domains.bridges import BridgedTask, list_tasks
from experiments.domains.methods import METHODS
from experiments.domains.scale import large_fit
from experiments.domains.suites import TASKS, Task
from experiments.field.files import checksum

PEERS = {
    *("logistic", "coral", "subspace", "coral_full", "subspace_full"),
    *("random", "clusters", "ridge_map", "cca"),
}


def measure(task: Task | BridgedTask, method: str) -> Record:
    draw = task.draw()
    figures, seconds = timed(lambda: METHODS[task.suite][method](task, draw))
    figures = {name: float(value) for name, value in figures.items()}
    return {"split": task.split, "seconds": seconds} | figures


def cases(options: Options) -> Iterator[Case]:
    digests = dict.fromkeys([*TASKS, *list_tasks(None)])
    if options.quick:
        small = [task for task in TASKS if task.target.domain == "dslr"]
        digests = dict.fromkeys([small[0], small[-1]])
    elif folder := options.data:
        paths = [*folder.glob("tables/*.csv*"), *folder.glob("cells/*.npz")]
        of_files = sorted(map(checksum, paths))
        digests |= {t: of_files for t in list_tasks(folder) if t not in digests}
    for task, data in digests.items():
        for method in METHODS[task.suite]:
            if method == "prior" and task.split == "tuned":
                continue
            key = {"suite": task.suite, "method": method, "group": task.group}
            yield Case(key | {"task": task.name}, (task, method), method in PEERS, data)


def measure_scale(quick: bool) -> Record:
    return with_peak_memory(large_fit, *((200, 300) if quick else (10_000, 100_000)))


PAGE = "docs/results/domains.md"
PARTS = {"domains": Part(measure, cases), "scale": Part(measure_scale)}
tables = report.tables
