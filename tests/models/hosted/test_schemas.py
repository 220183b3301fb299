import json
from itertools import product

from jsonschema import Draft202012Validator

from paribus.models.hosted.dialect import Completion
from paribus.models.hosted.replies import read_reply
from paribus.records import Json

FIELDS = [
    {"type": "string"},
    {"type": "number"},
    {"type": "integer", "enum": [1, 2]},
    {"type": ["integer", "null"], "enum": [True, 2, None]},
    {"type": "string", "enum": ["1"]},
    {"type": "string", "minLength": 2},
    {"enum": [1]},
    False,
]
EXTRAS = [{}, {"required": ["a"]}, {"required": ["b"]}, {"additionalProperties": False}]
EXTRAS += [{"maxProperties": 0}, {"type": "array"}]
VALUES = [{"a": x} for x in (1, 1.0, 1.5, 3, True, None, "1", "ab", [1])] + [{}, {"a": 1, "b": 1}]


def test_a_reply_keeps_to_its_schema_just_when_the_validator_says_so():
    for field, extra, value in product(FIELDS, EXTRAS, [*VALUES, [1]]):
        schema = {"type": "object", "properties": {"a": field}} | extra
        checked = read_reply(Json(schema), Completion("finished", "stop", json.dumps(value)))
        assert checked.conforms == Draft202012Validator(schema).is_valid(value), (schema, value)
