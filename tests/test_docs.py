"""The manual is held to the product."""

import re
from pathlib import Path

import pytest

from opgen.cli import COMMANDS, main
from tools import catalogue_table

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_catalogue_table_is_up_to_date():
    assert catalogue_table.PAGE.read_text() == catalogue_table.page(), "run python tools/catalogue_table.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`(?!\])", "", page.read_text())
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_is_in_the_manual(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    usage = capsys.readouterr().out.partition("\n\n")[0]
    manual = "".join(page.read_text() for page in PAGES)
    assert f"opgen {command}" in (ROOT / "docs/commands.md").read_text()
    assert [option for option in re.findall(r"--[a-z-]+", usage) if option not in manual] == []


def test_every_fault_is_in_the_manual():
    sources = "".join(path.read_text() for path in (ROOT / "opgen/sim/cpp").rglob("*.cpp"))
    kinds = set(re.findall(r'(?:Fail|RaiseFault)\(\s*"([a-z-]+)"', sources))
    manual = "".join(page.read_text() for page in ROOT.glob("docs/simulator*.md"))
    assert len(kinds) > 20
    assert {kind for kind in kinds if f"`{kind}`" not in manual} == set()
