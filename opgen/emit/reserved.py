"""Words that a name from a spec cannot become in C++."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


KEYWORDS = _words(
    """alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class compl
    concept const consteval constexpr constinit const_cast continue co_await co_return co_yield decltype default delete
    do double dynamic_cast else enum explicit export extern false float for friend goto if inline int long mutable
    namespace new noexcept not not_eq nullptr operator or or_eq private protected public register reinterpret_cast
    requires restrict return short signed sizeof static static_assert static_cast struct switch template this
    thread_local throw true try typedef typeid typename typeof union unsigned using virtual void volatile wchar_t while
    xor xor_eq"""
)

MACROS = _words(
    """alloca assert complex errno i386 imaginary likely linux major makedev minor noreturn offsetof setjmp stderr stdin
    stdout unix unlikely"""
)
"""The lower-case ones of the compiler, the C library and CANN."""

TYPES_AND_NAMESPACES = _words(
    """aclrtStream aclnnStatus aclDataType aclFloatArray aclIntArray aclOpExecutor aclScalar aclTensor aclTensorList
    aicpu opapi complex32 complex64 complex128 ge gert half l0op main op opcall opgen ops optiling std"""
)

GENERATED = _words(
    """addToLaunchRet attrs call context count ctx error executor member members offset opArgCtx opDfxGuard
    pipe results ret signature space status stream tile tiling tilingData uniqueExecutor workspace workspaceSize"""
)
"""Variables of generated code, and of the CANN macros that it expands, that stand beside the spec's names."""

RESERVED = KEYWORDS | MACROS | TYPES_AND_NAMESPACES | GENERATED

OP_TYPES = _words(
    """AICore ATTR AscendString Attr CONCAT DATATYPE DYNAMIC EOF GRAPH I IGNORE INFINITY INPUT Input LEAF MC2 N NAN NTH
    NTHNL NULL OPTIONAL OUTPUT OpAICoreConfig OpAICoreDef OpAttrDef OpBool OpDef OpDefFactory OpFloat OpInt
    OpListFloat OpListInt OpParamDef OpReg OpString Option Output P PMT REQUIRED STRING THROW THROWNL TensorDesc
    VIRTUAL"""
)
"""The classes of the OpDef and of REG_OP have the op type's name, so that cannot be a macro or a name around them.
REG_OP also puts two underscores before it, which makes a macro of `N` and a few more."""

HEADERS = _words(
    """alloca assert ctype endian errno features fenv float limits locale math pthread sched securec signal stdarg
    stddef stdint stdio stdlib string strings time unistd wchar wctype"""
)
"""An operator's `<snake>.h` would hide the header of the same name."""

ACLNN_FUNCTIONS = _words("aclnnFinalize aclnnInit aclnnStatus")
