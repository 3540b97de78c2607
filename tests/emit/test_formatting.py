import tempfile

from opgen.emit.formatting import format_sources

UNTIDY = '#include "b.h"\n#include "a.h"\nint f(int *p){if(p){return 1;}return 0;}'
TIDY = '#include "b.h"\n#include "a.h"\nint f(int* p)\n{\n    if (p) {\n        return 1;\n    }\n    return 0;\n}\n'


def test_only_cpp_is_formatted():
    files = {"a/x.cpp": UNTIDY, "b/x.h": UNTIDY, "README.md": UNTIDY}
    assert format_sources(files) == {"a/x.cpp": TIDY, "b/x.h": TIDY, "README.md": UNTIDY}


def test_each_file_of_a_large_batch_keeps_its_own_text():
    files = {f"{number}.cpp": f"int  x={'1+' * (number % 7)}{number};" for number in range(40)}
    assert format_sources(files) == {
        f"{number}.cpp": f"int x = {'1 + ' * (number % 7)}{number};\n" for number in range(40)
    }


def test_stray_configuration_has_no_effect(tmp_path, monkeypatch):
    (tmp_path / ".clang-format").write_text("DisableFormat: true\n")
    (tmp_path / ".clang-format-ignore").write_text("*\n*/*\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert format_sources({"x.cpp": UNTIDY}) == {"x.cpp": TIDY}
