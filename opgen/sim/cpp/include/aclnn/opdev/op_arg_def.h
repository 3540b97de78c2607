// The tensors and attrs of one launch.
#pragma once

#include "opdev/common_types.h"

namespace simhost {
enum class ArgKind { Tensor, TensorList, Bool, Int, Float, Double, String, Ints, Floats };

// Keeps the C++ type in which a value was passed: CANN converts nothing to the type in the OpDef.
struct Arg {
    Arg(decltype(nullptr)) : kind(ArgKind::Tensor) {}
    Arg(const aclTensor* value) : kind(ArgKind::Tensor), pointer(value) {}
    Arg(const aclTensorList* value) : kind(ArgKind::TensorList), pointer(value) {}
    Arg(const aclIntArray* value) : kind(ArgKind::Ints), pointer(value) {}
    Arg(const aclFloatArray* value) : kind(ArgKind::Floats), pointer(value) {}
    Arg(const char* value) : kind(ArgKind::String), pointer(value) {}
    template <typename String, typename = typename String::traits_type>
    Arg(const String& value) : Arg(value.c_str())
    {
    }
    Arg(bool value) : kind(ArgKind::Bool), integer(value) {}
    Arg(int32_t value) : kind(ArgKind::Int), integer(value) {}
    Arg(uint32_t value) : kind(ArgKind::Int), integer(value) {}
    Arg(int64_t value) : kind(ArgKind::Int), integer(value) {}
    Arg(uint64_t value) : kind(ArgKind::Int), integer(static_cast<int64_t>(value)) {}
    Arg(op::DataType value) : kind(ArgKind::Int), integer(value) {}
    Arg(float value) : kind(ArgKind::Float), real(value) {}
    Arg(double value) : kind(ArgKind::Double), real(value) {}
    // Any other pointer would turn into a bool.
    Arg(const void*) = delete;

    ArgKind kind;
    const void* pointer = nullptr;
    int64_t integer = 0;
    double real = 0;
};

enum class ArgRole { Input, Output, Attr };

struct ArgGroup {
    ArgRole role;
    std::initializer_list<Arg> args;
};

struct CallSite {
    const char* file;
    int line;
};
} // namespace simhost

#define OP_INPUT(...)              \
    ::simhost::ArgGroup            \
    {                              \
        ::simhost::ArgRole::Input, \
        {                          \
            __VA_ARGS__            \
        }                          \
    }
#define OP_OUTPUT(...)              \
    ::simhost::ArgGroup             \
    {                               \
        ::simhost::ArgRole::Output, \
        {                           \
            __VA_ARGS__             \
        }                           \
    }
#define OP_ATTR(...)              \
    ::simhost::ArgGroup           \
    {                             \
        ::simhost::ArgRole::Attr, \
        {                         \
            __VA_ARGS__           \
        }                         \
    }
