"""Will it compile on a TPU, will it fit, and which line is to blame.

`explain` answers for a function, a Keras model or a file, with no TPU. The other functions do the jobs of the
command `atoll`. Only tracing and `tpu_strategy` need TensorFlow.
"""

from atoll._errors import AtollError, AtollWarning, FileError, ModelError, UsageError
from atoll._jobs import check, compile, explain, freeze, run, to_cpu, tpu_strategy, trace, view
from atoll._native import VERSION
from atoll._report import Cause, Problem, Report
from atoll._results import Comparison, Results, Traced, View

__version__ = VERSION
__all__ = [
    "AtollError",
    "AtollWarning",
    "Cause",
    "Comparison",
    "FileError",
    "ModelError",
    "Problem",
    "Report",
    "Results",
    "Traced",
    "UsageError",
    "View",
    "check",
    "compile",
    "explain",
    "freeze",
    "run",
    "to_cpu",
    "tpu_strategy",
    "trace",
    "view",
]
