"""lm-evaluation-harness's command, without indexing its built-in tasks.

That takes over ten seconds at each start, and varies by enough to hide the cost of the trials.
"""

from functools import partialmethod

from lm_eval.__main__ import cli_evaluate
from lm_eval.tasks import TaskManager

TaskManager.__init__ = partialmethod(TaskManager.__init__, include_defaults=False)
cli_evaluate()
