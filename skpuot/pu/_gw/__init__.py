"""The steps of a `PartialGWPU` fit: input, evidence, mixture, plan and rule."""

from skpuot.pu._gw._decision import choose_rows, label_rows, report_starts
from skpuot.pu._gw._evidence import Findings, gather_findings
from skpuot.pu._gw._input import GWSettings, TwoSources, read_new_rows, read_sources
from skpuot.pu._gw._mixture import LabelPosterior, read_answers
from skpuot.pu._gw._plan import extend_plan, plan_cost
from skpuot.pu._gw._rule import fit_rule, score_rows
from skpuot.pu._gw._score import score_shape
from skpuot.pu._gw._space import MetricSpace
