import pytest

from opgen.dtypes import DType
from opgen.errors import UsageError
from opgen.hardware.instructions import CASTS, INSTRUCTIONS
from opgen.hardware.socs import CHIPS, FAMILIES, find_chip
from opgen.lower.target import Target


def test_a_family_name_finds_its_default_chip():
    for name, family in FAMILIES.items():
        assert find_chip(name.upper()).name == family.default_chip
        assert find_chip(name).family is family


def test_a_chip_name_serves_in_any_case():
    assert find_chip("ascend910b4-1").vector_cores == 40


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(UsageError, match=r"'a100'.*ascend910b.*Ascend310P3"):
        find_chip("a100")


def test_an_older_chip_is_known_but_not_a_target():
    with pytest.raises(UsageError, match="Ascend310B1 belongs to ascend310b, which opgen does not target"):
        _ = find_chip("ascend310b1").family


def test_ub_sizes_nest():
    assert all(chip.ub_safe <= chip.ub_reported <= chip.ub_physical for chip in CHIPS.values())


def test_instructions_differ_by_family():
    assert [name for name in FAMILIES if Target.of(name).has("Add", DType.INT64)] == ["ascend950"]
    assert [name for name in FAMILIES if not Target.of(name).has("DataCopyPad", DType.FLOAT32)] == ["ascend310p"]
    with pytest.raises(KeyError):
        Target.of("ascend910b").has("Tanh", DType.FLOAT32)


def test_cast_modes():
    assert Target.of("ascend310p").cast_modes(DType.FLOAT32, DType.FLOAT16) == {"NONE", "ODD"}
    assert "NONE" not in Target.of("ascend910b").cast_modes(DType.FLOAT32, DType.BFLOAT16)
    assert not Target.of("ascend910b").cast_modes(DType.INT8, DType.FLOAT32)


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
def test_tables_use_only_dtypes_that_the_family_holds(family):
    assert all(dtypes <= family.dtypes for (arch, _), dtypes in INSTRUCTIONS.items() if arch == family.arch)
    assert all({source, target} <= family.dtypes for arch, source, target in CASTS if arch == family.arch)
