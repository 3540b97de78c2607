from tools import derive_coefficients


def test_committed_coefficients_are_what_the_script_derives():
    assert derive_coefficients.TARGET.read_text(encoding="utf-8") == derive_coefficients.derive()
