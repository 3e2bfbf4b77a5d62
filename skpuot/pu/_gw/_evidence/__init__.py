"""What says which rows are positive: shape, place and a bridge, each as components."""

from skpuot.pu._gw._evidence._findings import Findings, gather_findings
