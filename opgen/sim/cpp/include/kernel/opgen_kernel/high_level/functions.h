// High-level functions of one tensor, MODELLED BY THEIR DOCUMENTED RESULT. opgen never emits them.
#pragma once

#include "../elementwise.h"
#include "runtime.h"

#define OPGEN_FUNCTION(name, scratch, count, factor, site)                            \
    static_assert(SupportType<T, half, float>(), #name " takes only half and float"); \
    simDevice::MapFunction(#name, dst.view, src.view, scratch, count, isReuseSource, factor, site)
#define OPGEN_OPERANDS const LocalTensor<T>&dst, const LocalTensor<T>&src

// With a count and without. The last is for a function pointer; see hand_written/instructions.h.
#define OPGEN_WITHOUT_SCRATCH(name)                                     \
    template <typename T, bool isReuseSource = false>                   \
    void name(OPGEN_OPERANDS, uint32_t count, OPGEN_SITE)               \
    {                                                                   \
        OPGEN_FUNCTION(name, nullptr, count, 1.0f, site);               \
    }                                                                   \
    template <typename T, bool isReuseSource = false>                   \
    void name(OPGEN_OPERANDS, OPGEN_SITE)                               \
    {                                                                   \
        name<T, isReuseSource>(dst, src, src.GetSize(), site);          \
    }                                                                   \
    template <typename T, bool isReuseSource = false, typename Void>    \
    Void name(OPGEN_OPERANDS, uint32_t count)                           \
    {                                                                   \
        name<T, isReuseSource>(dst, src, count, simDevice::LastSite()); \
    }

#define OPGEN_ALL_FORMS(name)                                                                  \
    OPGEN_WITHOUT_SCRATCH(name)                                                                \
    template <typename T, bool isReuseSource = false>                                          \
    void name(OPGEN_OPERANDS, const LocalTensor<uint8_t>& scratch, uint32_t count, OPGEN_SITE) \
    {                                                                                          \
        OPGEN_FUNCTION(name, &scratch.view, count, 1.0f, site);                                \
    }                                                                                          \
    template <typename T, bool isReuseSource = false>                                          \
    void name(OPGEN_OPERANDS, const LocalTensor<uint8_t>& scratch, OPGEN_SITE)                 \
    {                                                                                          \
        name<T, isReuseSource>(dst, src, scratch, src.GetSize(), site);                        \
    }

namespace AscendC {

OPGEN_ALL_FORMS(Sigmoid)
OPGEN_ALL_FORMS(Tanh)
OPGEN_ALL_FORMS(Erf)
OPGEN_ALL_FORMS(Sin)
OPGEN_ALL_FORMS(Cos)
OPGEN_ALL_FORMS(Sinh)
OPGEN_ALL_FORMS(Cosh)
OPGEN_ALL_FORMS(Log2)
OPGEN_WITHOUT_SCRATCH(Log10)

template <typename T, bool isReuseSource = false>
void Silu(OPGEN_OPERANDS, uint32_t count, OPGEN_SITE)
{
    OPGEN_FUNCTION(Silu, nullptr, count, 1.0f, site);
}

template <typename T, bool isReuseSource = false>
void Swish(OPGEN_OPERANDS, uint32_t count, T beta, OPGEN_SITE)
{
    OPGEN_FUNCTION(Swish, nullptr, count, beta, site);
}

template <typename T, bool highPrecision = false, bool highPerformance = false>
void Gelu(OPGEN_OPERANDS, const LocalTensor<uint8_t>& scratch, uint32_t count, OPGEN_SITE)
{
    constexpr bool isReuseSource = false;
    OPGEN_FUNCTION(Gelu, &scratch.view, count, 1.0f, site);
}

template <typename T, bool highPrecision = false, bool highPerformance = false>
void Gelu(OPGEN_OPERANDS, uint32_t count, OPGEN_SITE)
{
    constexpr bool isReuseSource = false;
    OPGEN_FUNCTION(Gelu, nullptr, count, 1.0f, site);
}

// This one is a single basic instruction.
template <typename T, bool isReuseSource = false>
void Log(OPGEN_OPERANDS, uint32_t count, OPGEN_SITE)
{
    Ln(dst, src, count, site);
}

template <typename T, bool isReuseSource = false>
void Log(OPGEN_OPERANDS, OPGEN_SITE)
{
    Ln(dst, src, src.GetSize(), site);
}

} // namespace AscendC

#undef OPGEN_FUNCTION
#undef OPGEN_OPERANDS
#undef OPGEN_WITHOUT_SCRATCH
#undef OPGEN_ALL_FORMS
