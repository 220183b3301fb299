"""The audit format as a JSON Schema, which lets an editor complete and check an audit file."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from paribus.audit.spec import AuditSpec


class _Untitled(GenerateJsonSchema):
    """Editors show a key's title before its description, and it would only repeat the key."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def audit_schema() -> dict[str, Any]:
    schema = AuditSpec.model_json_schema(schema_generator=_Untitled)
    return {"$schema": _Untitled.schema_dialect, **schema, "title": "Paribus audit"}
