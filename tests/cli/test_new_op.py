import json
import re
from pathlib import Path

import jsonschema
import pytest
import yaml

from opgen.cli import main
from opgen.resources import CATALOGUE
from opgen.spec.loader import load_spec, parse_spec
from opgen.spec.starter import families, starter_files


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("family", families())
def test_a_starter_passes_as_it_stands(family):
    assert main(["new-op", "my_op", "--like", family]) == 0
    assert load_spec("op_specs/my_op.yaml").name == "MyOp"
    assert main(["test", "my_op"]) == 0


def test_a_copy_of_a_catalogue_operator_differs_only_in_names_and_comments():
    for path in CATALOGUE.glob("*.yaml"):
        original, text = load_spec(path), starter_files("MyOp", path.stem)["my_op.yaml"]
        aclnn = original.aclnn.model_copy(update={"name": original.aclnn.name and "MyOp"})
        copied = parse_spec(text.replace("my_op_", f"{path.stem}_"), path).spec
        assert dict(copied) == {**dict(original), "name": "MyOp", "aclnn": aclnn}
        assert "# The inputs, in order.\ninputs:" in text


@pytest.mark.parametrize("existing", ["my_op.yaml", "my_op.yml"])
def test_an_existing_spec_is_never_overwritten(existing, capsys):
    path = Path("op_specs", existing)
    path.parent.mkdir()
    path.write_text("mine")
    assert main(["new-op", "MyOp"]) == 2
    assert f"{path} already exists" in capsys.readouterr().err
    assert [other.read_text() for other in path.parent.iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["../Escape"], "UpperCamelCase"), (["2Fast"], "UpperCamelCase"), (["A", "--like", "logg"], "did you mean 'log'")],
)
def test_bad_arguments_write_nothing(arguments, message, capsys):
    assert main(["new-op", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert not list(Path().iterdir())


def test_the_first_line_names_a_schema_that_accepts_the_spec():
    assert main(["new-op", "MyOp"]) == 0
    text = Path("op_specs/my_op.yaml").read_text()
    schema = json.loads(Path("op_specs", re.match(r"# yaml-language-server: \$schema=(.+)", text)[1]).read_text())
    jsonschema.validate(yaml.safe_load(text), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(text.replace("summary:", "sumary:")), schema)
