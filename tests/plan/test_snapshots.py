"""Each spec's plans, as `opgen explain --plan` prints them. `--update-plans` rewrites the files for a review."""

from pathlib import Path

import pytest

from opgen.cli import main

SPECS = Path(__file__).parent / "specs"


@pytest.mark.parametrize("spec", sorted(SPECS.glob("*.yaml")), ids=lambda path: path.stem)
def test_a_plan_is_as_it_was_reviewed(spec, capsys, request):
    assert main(["explain", str(spec), "--plan"]) == 0
    printed, snapshot = capsys.readouterr().out, spec.with_suffix(".plan")
    if request.config.getoption("--update-plans"):
        snapshot.write_text(printed, encoding="utf-8")
    assert printed == snapshot.read_text(encoding="utf-8")
