"""The JSON Schema of a spec as people write it, short forms included."""

from pydantic.json_schema import GenerateJsonSchema

from opgen.spec.checks.names import NAME_PATTERN
from opgen.spec.kinds import Schema
from opgen.spec.limits import MAX_DECLARATIONS
from opgen.spec.model import Spec


class _WithoutFieldTitles(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def json_schema() -> Schema:
    """It checks each field by itself. The rules between fields, and the expressions, need `opgen render`."""
    schema = Spec.model_json_schema(schema_generator=_WithoutFieldTitles)
    models = schema["$defs"]
    for name, short_key in (("TypeVariable", "aicore"), ("Tensor", "dtype")):
        long_form = models[name]
        short_form = {key: value for key, value in long_form["properties"][short_key].items() if key != "default"}
        models[name] = {"description": long_form.pop("description"), "anyOf": [short_form, long_form]}
    for section in ("dtypes", "inputs", "outputs", "attrs"):
        schema["properties"][section] |= {
            "propertyNames": {"pattern": f"^{NAME_PATTERN}$"},
            "maxProperties": MAX_DECLARATIONS,
        }
    schema["required"].remove("compute")
    schema["anyOf"] = [
        {"required": [key], "properties": {key: {"type": kind}}}
        for key, kind in (("compute", "string"), ("body", "object"))
    ]
    for name, section in schema["properties"].items():
        if name not in schema["required"]:  # a section whose lines are all commented out is null
            notes = {key: section.pop(key) for key in ("description", "default") if key in section}
            schema["properties"][name] = {**notes, "anyOf": [section, {"type": "null"}]}
    return {"$schema": GenerateJsonSchema.schema_dialect, **schema, "title": "opgen spec"}
