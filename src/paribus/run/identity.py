"""Which stored call a request stands for: that of this code, this revision and this fresh start."""

from collections.abc import Mapping

from msgspec.structs import replace

from paribus.errors import warn
from paribus.models.function import FunctionModel
from paribus.records import Model, Request, call_key, digest
from paribus.store.calls import CallLog


class Models(dict[str, Model]):
    """The model that plays each role, and the state in which each is asked."""

    def __init__(self, by_role: Mapping[str, Model], revision: str | None = None, fresh: int = 0):
        super().__init__(by_role)
        revisions = {"subject": revision}
        self.states = {
            role: digest(revisions.get(role), fresh) if revisions.get(role) or fresh else ""
            for role in by_role
        }


class Keys:
    """Gives each request its key in one call log."""

    def __init__(self, log: CallLog, models: Models) -> None:
        self._states = models.states
        self._fingerprints = {role: keyed_by(model, log) for role, model in models.items()}

    def __call__(self, request: Request) -> tuple[bytes, Request]:
        """Return the key, and the request as it is to be sent and stored."""
        if state := self._states[request.role]:
            request = replace(request, state=state)
        return call_key(self._fingerprints[request.role], request), request


def keyed_by(model: Model, log: CallLog) -> str:
    """Return the fingerprint in the keys of a model's calls.

    The first release keyed a function's calls by its file alone. Those keys go to one state of
    what the file imports: the first that the log meets, unless that is seen to have changed.
    """
    if not isinstance(model, FunctionModel):
        return model.fingerprint
    file = model.file_fingerprint
    if (owner := log.states.owner(file)) is None:
        until = log.states.undated_until()
        edited = None if until is None else model.edited_since(until)
        if edited:
            warn(
                f"{edited} was edited after an earlier release stored calls here, so none of "
                f"those is used for {model.name}."
            )
        log.states.set_owner(file, owner := "" if edited else model.fingerprint)
    return file if owner == model.fingerprint else digest(model.fingerprint)
