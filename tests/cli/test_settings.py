"""`[tool.opgen]`, as the commands see it."""

import shutil
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from opgen.cli import main
from opgen.emit.header import licence_comment
from opgen.spec.settings import Settings, load_settings

KERNEL = Path("generated/my_op/op_kernel/my_op.h")
NOTICE = "Copyright 2026 示例公司\n\n  Indented."


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def configure(*lines):
    Path("pyproject.toml").write_text("\n".join(["[tool.opgen]", *lines, ""]), encoding="utf-8")


def rendered():
    assert main(["new-op", "MyOp"]) == main(["render"]) == 0


def test_the_folders_are_the_projects_from_anywhere_in_it(monkeypatch, tmp_path):
    configure('specs = "ops/specs"', 'out = "csrc/ops"')
    Path("docs").mkdir()
    Path("docs/pyproject.toml").write_text("[tool.other]\nnot even TOML")
    monkeypatch.chdir("docs")
    rendered()
    assert (tmp_path / "ops/specs/my_op.yaml").is_file()
    assert (tmp_path / "csrc/ops/my_op/README.md").is_file()
    monkeypatch.chdir(tmp_path)
    assert main(["render", "--check", "my_op"]) == 0
    assert main(["render", "--check", "--out", "elsewhere"]) == 1


def test_another_repositorys_settings_are_not_inherited(monkeypatch):
    configure('out = "csrc"')
    Path("vendored/.git").mkdir(parents=True)
    monkeypatch.chdir("vendored")
    assert load_settings() == Settings()


@pytest.mark.parametrize(
    "saved",
    [
        NOTICE,
        "\ufeff" + NOTICE.replace("\n", "\r\n") + "\r\n\r\n",
        "/**\n * Copyright 2026 示例公司\n *\n *   Indented.\n */\n",
        "// Copyright 2026 示例公司\n//\n//   Indented.\n",
        "# Copyright 2026 示例公司\n#\n#   Indented.\n",
    ],
)
def test_a_licence_header_may_be_plain_or_copied_from_a_source_file(saved):
    Path("HEADER").write_bytes(saved.encode())
    configure('license-header-file = "HEADER"')
    assert load_settings().licence == NOTICE


def test_files_under_a_licence_header_are_still_known_as_opgens():
    configure(f'license-header = """\n{NOTICE}\n{"." * 70}{(chr(10) + "x") * 1900}"""')
    rendered()
    assert KERNEL.read_text().startswith("/**\n * Copyright 2026 示例公司\n *\n *   Indented.\n")
    files = [path for path in Path("generated").rglob("*.*") if path.suffix != ".json"]
    assert all("示例公司" in path.read_text()[:50] for path in files)

    configure('license-header = "Copyright 2027"')
    Path("op_specs/my_op.yaml").unlink()
    assert main(["new-op", "Other"]) == main(["render"]) == 0
    assert sorted(path.name for path in Path("generated").iterdir()) == ["opgen_common", "other"]
    configure()
    assert main(["render", "--check"]) == 1
    assert main(["render"]) == main(["render", "--check"]) == 0


def test_a_licence_cannot_leave_its_comment():
    text = "a */ int b; /* c \\\n--> <b>d</b>\n\n[[ e"
    assert licence_comment(text, ".h").count("*/") == 1
    assert "\\\n" not in licence_comment(text, ".h")
    assert [token.type for token in MarkdownIt().parse(licence_comment(text, ".md"))] == ["html_block"]
    assert licence_comment(text, ".md").count("-->") == 1
    assert all(line == "#" or line.startswith("# ") for line in licence_comment(text, ".txt").strip().split("\n"))


def test_a_style_may_amend_opgens_or_replace_it():
    def includes():
        return [line for line in KERNEL.read_text().splitlines() if line.startswith("#include")]

    rendered()
    order = includes()
    configure('clang-format = "style.yaml"')
    Path("style.yaml").write_text("BasedOnStyle: InheritParentConfig\nIndentWidth: 6\n")
    assert main(["render"]) == 0
    assert "\n      Scratch scratch_;\n" in KERNEL.read_text()

    Path("style.yaml").write_text("BasedOnStyle: Google\nLineEnding: CRLF\n")
    assert main(["render"]) == 0
    assert b"\n  Scratch scratch_;\n" in KERNEL.read_bytes()
    assert includes() == order


def test_a_bad_style_is_named_and_nothing_is_written(capsys):
    configure('clang-format = "style.yaml"')
    Path("style.yaml").write_text("IndentWdith: 2\n")
    assert main(["render", "log"]) == 2
    assert "style.yaml:1:1: error: unknown key 'IndentWdith'" in capsys.readouterr().err
    assert not Path("generated").exists()


def test_the_readme_alone_changes_with_the_language():
    rendered()
    shutil.copytree("generated", "english")
    configure('readme-language = "zh"')
    assert main(["render"]) == 0
    files = [path.relative_to("english") for path in Path("english").rglob("*.*")]
    changed = [path for path in files if ("english" / path).read_bytes() != ("generated" / path).read_bytes()]
    assert changed == [Path("my_op/README.md")]
    assert "\n## 产品支持情况\n" in Path("generated/my_op/README.md").read_text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            '[tool.opgen]\nlicence-header = "x"',
            ":2:1: unknown setting 'licence-header'; did you mean 'license-header'?",
        ),
        ('[tool.a]\nout = 1\n[tool.opgen]\n# out = 2\n  out = ["a"]', ":5:3: 'out' must be a string"),
        ('[tool.opgen]\nreadme-language = "cn"', ':2:1: \'readme-language\' is "en" or "zh", not "cn"'),
        ('[tool.opgen]\nclang-format = "absent"', ":2:1: absent is not a file"),
        ('[tool.opgen]\nspecs = "pyproject.toml"', ":2:1: pyproject.toml is not a folder"),
        ('[tool.opgen]\nspecs = "ops\\new"', ":2:1: 'specs' has a backslash"),
        ('[tool.opgen]\nlicense-header = "pyproject.toml"', ":2:1: this would be the header's text"),
        ('[tool.opgen]\nlicense-header = "' + "x" * 5000 + '"', ":2:1: a header has at most 4096 bytes"),
        ('[tools.opgen]\nout = "a"', ":1:2: opgen does not read [tools.opgen]"),
        ('[[tool.opgen]]\nout = "a"', ":1:8: tool.opgen must be one table"),
        ("[tool.opgen]\nout = csrc", ": not valid TOML: Invalid value (at line 2, column 7)"),
    ],
    ids=range(11),
)
def test_a_mistake_is_reported_at_its_place(text, message, capsys):
    Path("pyproject.toml").write_text(text + "\n")
    assert main(["render", "log"]) == 2
    assert f"pyproject.toml{message}" in capsys.readouterr().err
