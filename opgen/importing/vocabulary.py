"""The words of msopgen's JSON."""

import re

from opgen.dtypes import DTYPE_NAMES
from opgen.spec.model import AttrType


def _words(text: str) -> list[str]:
    return text.split()


_REAL = _words("float16 float32 double int8 int16 int32 int64 uint8 uint16 uint32 uint64")

# The order within a collection matters, since types pair by position.
COLLECTIONS = {
    "IndexNumberType": ["int32", "int64"],
    "realnumbertype": _REAL,
    "quantizedtype": _words("qint8 quint8 qint16 quint16 qint32"),
    "numbertype": _REAL + _words("qint8 quint8 complex32 complex64 complex128 qint32 int2"),
    "BasicType": _words(
        "float32 double int32 uint8 int16 int8 complex32 complex64 int64 qint8 quint8 qint32 qint16 quint16 uint16 "
        "complex128 float16 uint32 uint64 int2"
    ),
    "all": _words(
        "float32 double int32 uint8 int16 int8 string complex32 complex64 int64 bool qint8 quint8 qint32 bfloat16 "
        "qint16 quint16 uint16 complex128 float16 resource variant uint32 uint64 int2"
    ),
}
TYPES = [*DTYPE_NAMES, *COLLECTIONS, *COLLECTIONS["quantizedtype"], *_words("uint1 int2 complex32 string resource")]
MINDSPORE_TYPE = re.compile(r"(BOOL|None|[IUF]\d+)_\w+")

# These only give names to the dims of an ordinary tensor.
DENSE_FORMATS = _words("ND NCHW NHWC CHWN HWCN NCDHW NDHWC DHWCN DHWNC NC CN")
OTHER_FORMATS = _words(
    "BN_WEIGHT C1HWNC0 C1HWNCoC0 FILTER_HWCK FRACTAL_DECONV FRACTAL_DECONV_SP_STRIDE8_TRANS "
    "FRACTAL_DECONV_SP_STRIDE_TRANS FRACTAL_DECONV_TRANSPOSE FRACTAL_NZ FRACTAL_Z FRACTAL_ZN_LSTM FRACTAL_ZN_RNN "
    "FRACTAL_ZZ FRACTAL_Z_3D FRACTAL_Z_3D_TRANSPOSE FRACTAL_Z_C04 FRACTAL_Z_G FSR_NCHW HASHTABLE_LOOKUP_HITS "
    "HASHTABLE_LOOKUP_KEYS HASHTABLE_LOOKUP_LOOKUPS HASHTABLE_LOOKUP_OUTPUT HASHTABLE_LOOKUP_VALUE MD NC1C0HWPAD "
    "NC1HWC0 NC1HWC0_C04 NC1KHKWHWC0 NDC1HWC0 NHWC1C0 NULL"
)

ATTR_TYPES: dict[str, AttrType] = {
    "int": "int",
    "float": "float",
    "bool": "bool",
    "string": "str",
    "type": "dtype",
    "list_int": "ints",
    "list_float": "floats",
}
OTHER_ATTR_TYPES = _words("tensor list_bool list_string list_type list_tensor list_list_int")
