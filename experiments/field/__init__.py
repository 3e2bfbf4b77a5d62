"""PU learning as people meet it: rare positives in tables, papers and sightings.

::

    for task in list_tasks("tables", folder):
        draw = task.draw(seed=0)
        scores = model.fit(draw.X, draw.y).decision_function(draw.X)
        print(task.name, task.set_aside, draw.average_precision(scores))
"""

from experiments.field.report import factor_off
from experiments.field.suites import SUITES, Draw, Task, find_tasks, list_tasks

__all__ = ["SUITES", "Draw", "Task", "factor_off", "find_tasks", "list_tasks"]
