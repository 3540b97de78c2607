"""Names that CANN's build cannot take, and those that it is given in their place.

For each operator the build writes a Python module, with a function that has the kernel's name and a parameter for each
attr. The words below are those that this module uses for itself, in CANN 8.1, in 9.x or in ops-math.
"""

import keyword

from opgen.spec.model import Spec
from opgen.spec.naming import snake_case


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_GLOBALS = _words(
    """AscendCLogLevel CommonUtility OpInfo PYF_PATH RuntimeError __debug__ _build_args add_dtype_fmt_option_single
    check_op_cap check_supported compile_op ctypes enumerate get_code_channel get_current_build_config
    get_dtype_fmt_options get_kernel_source get_op_support_info get_shortsoc_compile_option get_soc_spec
    get_src_file_from_dict isinstance json len list locals os print re set shutil tuple"""
)
_LOCALS = _words(
    """__attrs__ __inputs__ __outputs__ arg ascendc_src_dir ascendc_src_dir_ex ascendc_src_file attr bisheng
    bisheng_path code_channel custom_all_compile_options custom_all_compile_options_soc custom_compile_options
    custom_compile_options_soc impl_mode kernel_name op_info op_type options origin_func_name result soc_short
    soc_version src tikcpp_path"""
)
_MACROS = _words("EOF INFINITY NAN NULL errno i386 linux unix")
"""REG_OP expands the name of a str attr."""


def kernel_entry(op_type: str) -> str:
    snake = snake_case(op_type)
    return f"{snake}_op" if keyword.iskeyword(snake) or snake in _GLOBALS else snake


def attr_names(spec: Spec) -> dict[str, str]:
    """What the OpDef, the prototype and the AI CPU kernel call each attr."""
    words = _GLOBALS | _LOCALS | {f"{name}_in__" for name in spec.inputs} | {f"{name}_out_" for name in spec.outputs}
    found: dict[str, str] = {}
    for name, attr in spec.attrs.items():
        given = name
        if name in words or (attr.type == "str" and name in _MACROS):
            while given in {*words, *spec.inputs, *spec.outputs, *spec.attrs, *found.values()}:
                given += "_"
        found[name] = given
    return found
