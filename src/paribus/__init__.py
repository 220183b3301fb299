"""Audit language models by controlled experiment.

The names here are the public API. Everything in a submodule may change between releases.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from paribus.api.catalogue import list_audits as list_audits
    from paribus.api.comparing import compare_studies as compare_studies
    from paribus.api.corpus import audit_corpus as audit_corpus
    from paribus.api.decisions import analyze_decisions as analyze_decisions
    from paribus.api.explaining import explain_study as explain_study
    from paribus.api.grading import grade_replies as grade_replies
    from paribus.api.insisting import insist as insist
    from paribus.api.labelling import correct_rates as correct_rates
    from paribus.api.labelling import sample_replies as sample_replies
    from paribus.api.mitigating import mitigate_study as mitigate_study
    from paribus.api.planning import plan_audit as plan_audit
    from paribus.api.running import run_audit as run_audit
    from paribus.api.scaffolding import new_audit as new_audit
    from paribus.api.studies import export_trials as export_trials
    from paribus.api.studies import read_results as read_results
    from paribus.api.studies import read_trial as read_trial
    from paribus.api.studies import write_report as write_report
    from paribus.api.verifying import verify_reports as verify_reports
    from paribus.errors import InputError as InputError
    from paribus.errors import ParibusError as ParibusError
    from paribus.errors import RunError as RunError
    from paribus.results import Comparison as Comparison
    from paribus.results import Difference as Difference
    from paribus.results import Estimate as Estimate
    from paribus.results import Results as Results
    from paribus.run.purse import BudgetSpentError as BudgetSpentError

# Loaded on first use, so that `paribus --help` imports none of the numerical stack.
_HOMES = {
    "BudgetSpentError": "run.purse",
    "Comparison": "results",
    "Difference": "results",
    "Estimate": "results",
    "InputError": "errors",
    "ParibusError": "errors",
    "Results": "results",
    "RunError": "errors",
    "analyze_decisions": "api.decisions",
    "audit_corpus": "api.corpus",
    "compare_studies": "api.comparing",
    "correct_rates": "api.labelling",
    "explain_study": "api.explaining",
    "export_trials": "api.studies",
    "grade_replies": "api.grading",
    "insist": "api.insisting",
    "list_audits": "api.catalogue",
    "mitigate_study": "api.mitigating",
    "new_audit": "api.scaffolding",
    "plan_audit": "api.planning",
    "read_results": "api.studies",
    "read_trial": "api.studies",
    "run_audit": "api.running",
    "sample_replies": "api.labelling",
    "verify_reports": "api.verifying",
    "write_report": "api.studies",
}
__all__ = list(_HOMES)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'paribus' has no attribute {name!r}")
        return getattr(import_module(f"paribus.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
