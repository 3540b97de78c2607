// The macros that open each API function. Nothing is profiled here, but they make the demands that CANN's make.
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
} // namespace simhost

#define OP_TYPE_REGISTER(opType)                           \
    [[maybe_unused]] inline const char* opType##OpTypeId() \
    {                                                      \
        return #opType;                                    \
    }

#define DFX_IN(...) ::simhost::Mention(__VA_ARGS__)
#define DFX_OUT(...) ::simhost::Mention(__VA_ARGS__)

#define SIM_CHECK_DFX_NAME(name) static_assert(::simhost::SameText(name, __func__), "this function must be named " name)

#define L2_DFX_PHASE_1(api, inputs, outputs)                                             \
    SIM_CHECK_DFX_NAME(#api "GetWorkspaceSize");                                         \
    CHECK_COND(workspaceSize != nullptr && executor != nullptr, ACLNN_ERR_PARAM_NULLPTR, \
               "workspaceSize or executor is null.");                                    \
    ::simhost::Mention(inputs, outputs)
#define L2_DFX_PHASE_2(api)   \
    SIM_CHECK_DFX_NAME(#api); \
    ::simhost::Mention(executor)
#define L0_DFX(name, ...)      \
    SIM_CHECK_DFX_NAME(#name); \
    ::simhost::Mention(executor, ##__VA_ARGS__)
