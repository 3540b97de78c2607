// The macros that open each API function. Nothing is profiled here, but they make the demands that CANN's make, and
// the first phase looks in the executor cache.
#pragma once

#include "opdev/make_op_executor.h"

namespace simhost {
constexpr bool SameText(const char* left, const char* right)
{
    return *left == *right && (*left == '\0' || SameText(left + 1, right + 1));
}

template <typename... Values>
int Mention(const Values&...)
{
    return 0;
}

// Lasts as long as the first phase of an aclnn function. Its arguments make the call's key.
class FirstPhase {
public:
    explicit FirstPhase(const char* api);
    FirstPhase(const FirstPhase&) = delete;
    ~FirstPhase();
    bool FindInCache(uint64_t* workspaceSize, aclOpExecutor** executor) const;
};

void AddBytesToKey(const void* bytes, size_t size);
void AddPointeeToKey(const aclTensor* tensor);
void AddPointeeToKey(const aclTensorList* list);
void AddPointeeToKey(const aclScalar* scalar);
void AddPointeeToKey(const aclIntArray* array);
void AddPointeeToKey(const aclFloatArray* array);
void AddPointeeToKey(const aclBoolArray* array);
void AddPointeeToKey(const char* text);

template <typename T>
void AddOneToKey(T value)
{
    if constexpr (__is_class(T)) {
        AddPointeeToKey(value.c_str());
    } else {
        AddBytesToKey(&value, sizeof(value));
    }
}

template <typename T>
void AddOneToKey(T* pointer)
{
    AddPointeeToKey(pointer);
}

template <typename... Values>
void AddToKey(const Values&... values)
{
    (AddOneToKey(values), ...);
}
} // namespace simhost

#define OP_TYPE_REGISTER(opType)                           \
    [[maybe_unused]] inline const char* opType##OpTypeId() \
    {                                                      \
        return #opType;                                    \
    }

#define DFX_IN(...) ::simhost::AddToKey(__VA_ARGS__)
#define DFX_OUT(...) ::simhost::AddToKey(__VA_ARGS__)

#define SIM_CHECK_DFX_NAME(name) static_assert(::simhost::SameText(name, __func__), "this function must be named " name)

#define L2_DFX_PHASE_1(api, inputs, outputs)                                             \
    SIM_CHECK_DFX_NAME(#api "GetWorkspaceSize");                                         \
    CHECK_COND(workspaceSize != nullptr && executor != nullptr, ACLNN_ERR_PARAM_NULLPTR, \
               "workspaceSize or executor is null.");                                    \
    const ::simhost::FirstPhase opDfxGuard(#api);                                        \
    do {                                                                                 \
        inputs;                                                                          \
        outputs;                                                                         \
        if (opDfxGuard.FindInCache(workspaceSize, executor)) {                           \
            return ACLNN_SUCCESS;                                                        \
        }                                                                                \
    } while (false)
#define L2_DFX_PHASE_2(api)   \
    SIM_CHECK_DFX_NAME(#api); \
    ::simhost::Mention(executor)
#define L0_DFX(name, ...)      \
    SIM_CHECK_DFX_NAME(#name); \
    ::simhost::Mention(executor, ##__VA_ARGS__)
