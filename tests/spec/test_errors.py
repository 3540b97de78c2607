"""Each `errors/NAME.yaml` must give exactly the report in `errors/NAME.txt`."""

from pathlib import Path

import pytest

from opgen.errors import SpecError
from opgen.spec.loader import load_spec

FOLDER = Path(__file__).parent / "errors"


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.yaml")), ids=lambda path: path.stem)
def test_report(path, monkeypatch):
    monkeypatch.chdir(FOLDER)
    with pytest.raises(SpecError) as raised:
        load_spec(path.name)
    assert f"{raised.value}\n" == path.with_suffix(".txt").read_text(encoding="utf-8")
