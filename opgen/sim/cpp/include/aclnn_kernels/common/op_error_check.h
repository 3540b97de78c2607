// The usual argument checks. Each logs why it failed and then runs `leave`.
//
// As in CANN, they name the functions of namespace op unqualified.
#pragma once

#include "opdev/data_type_utils.h"
#include "opdev/op_log.h"
#include "opdev/shape_utils.h"

namespace simhost {
bool IsNull(const void* argument, const char* name);
}

inline bool IsNullptr(const aclTensor* argument, const char* name)
{
    return simhost::IsNull(argument, name);
}
inline bool IsNullptr(const aclTensorList* argument, const char* name)
{
    return simhost::IsNull(argument, name);
}
inline bool IsNullptr(const aclScalar* argument, const char* name)
{
    return simhost::IsNull(argument, name);
}
inline bool IsNullptr(const aclIntArray* argument, const char* name)
{
    return simhost::IsNull(argument, name);
}
inline bool IsNullptr(const aclBoolArray* argument, const char* name)
{
    return simhost::IsNull(argument, name);
}
inline bool IsNullptr(const aclFloatArray* argument, const char* name)
{
    return simhost::IsNull(argument, name);
}

#define SIM_TEXT(value) op::ToString(value).GetString()
#define SIM_REFUSE_IF(condition, status, leave, ...) \
    if (condition) {                                 \
        OP_LOGE(status, __VA_ARGS__);                \
        leave;                                       \
    }
#define SIM_INVALID_IF(condition, leave, ...) SIM_REFUSE_IF(condition, ACLNN_ERR_PARAM_INVALID, leave, __VA_ARGS__)

#define OP_CHECK_NULL(argument, leave)    \
    if (IsNullptr(argument, #argument)) { \
        leave;                            \
    }
#define OP_CHECK_COMM_INPUT(workspaceSize, executor)                                        \
    SIM_REFUSE_IF(workspaceSize == nullptr || executor == nullptr, ACLNN_ERR_PARAM_NULLPTR, \
                  return ACLNN_ERR_PARAM_NULLPTR, "workspaceSize or executor is null.")

#define OP_CHECK_DTYPE_NOT_SUPPORT(tensor, supported, leave)                                                         \
    SIM_INVALID_IF(!CheckType(tensor->GetDataType(), supported), leave, "%s is %s, but must be one of %s.", #tensor, \
                   SIM_TEXT(tensor->GetDataType()), SIM_TEXT(supported))
#define OP_CHECK_DTYPE_NOT_MATCH(tensor, expected, leave)                                          \
    SIM_INVALID_IF(tensor->GetDataType() != expected, leave, "%s is %s, but must be %s.", #tensor, \
                   SIM_TEXT(tensor->GetDataType()), SIM_TEXT(expected))
#define OP_CHECK_DTYPE_NOT_SAME(left, right, leave)                                                      \
    SIM_INVALID_IF(left->GetDataType() != right->GetDataType(), leave, "%s is %s, but %s is %s.", #left, \
                   SIM_TEXT(left->GetDataType()), #right, SIM_TEXT(right->GetDataType()))
#define OP_CHECK_RESULT_DTYPE_CAST_FAILED(from, to, leave) \
    SIM_INVALID_IF(!CanCast(from, to), leave, "A result of %s cannot be cast to %s.", SIM_TEXT(from), SIM_TEXT(to))

#define SIM_CHECK_BROADCAST(broadcasts, tensor, shape, leave)                                         \
    SIM_INVALID_IF(!broadcasts, leave, "%s has shape %s, which does not broadcast with %s.", #tensor, \
                   SIM_TEXT(tensor->GetViewShape()), SIM_TEXT(shape))
#define OP_CHECK_BROADCAST_WITH_SHAPE(tensor, shape, leave) \
    SIM_CHECK_BROADCAST(CheckBroadcastShape(tensor->GetViewShape(), shape), tensor, shape, leave)
#define OP_CHECK_BROADCAST(left, right, leave) OP_CHECK_BROADCAST_WITH_SHAPE(left, right->GetViewShape(), leave)
#define OP_CHECK_BROADCAST_AND_INFER_SHAPE(left, right, result, leave)                                  \
    SIM_CHECK_BROADCAST(BroadcastInferShape(left->GetViewShape(), right->GetViewShape(), result), left, \
                        right->GetViewShape(), leave)

#define OP_CHECK_SHAPE_NOT_EQUAL_WITH_EXPECTED_SIZE(tensor, shape, leave)                                 \
    SIM_INVALID_IF(tensor->GetViewShape() != shape, leave, "%s has shape %s, but must have %s.", #tensor, \
                   SIM_TEXT(tensor->GetViewShape()), SIM_TEXT(shape))
#define OP_CHECK_SHAPE_NOT_EQUAL(left, right, leave)                                                               \
    SIM_INVALID_IF(left->GetViewShape() != right->GetViewShape(), leave, "%s has shape %s, but %s has %s.", #left, \
                   SIM_TEXT(left->GetViewShape()), #right, SIM_TEXT(right->GetViewShape()))

#define SIM_CHECK_RANK(tensor, fails, wording, rank, leave)                                                           \
    SIM_INVALID_IF(tensor->GetViewShape().GetDimNum() fails static_cast<size_t>(rank), leave,                         \
                   "%s has shape %s, but must have " wording " %zu dims.", #tensor, SIM_TEXT(tensor->GetViewShape()), \
                   static_cast<size_t>(rank))
#define OP_CHECK_WRONG_DIMENSION(tensor, rank, leave) SIM_CHECK_RANK(tensor, !=, "exactly", rank, leave)
#define OP_CHECK_MAX_DIM(tensor, rank, leave) SIM_CHECK_RANK(tensor, >, "at most", rank, leave)
#define OP_CHECK_MIN_DIM(tensor, rank, leave) SIM_CHECK_RANK(tensor, <, "at least", rank, leave)

#define OP_CHECK_ADD_TO_LAUNCHER_LIST_AICORE(failed, leave, ...) \
    SIM_REFUSE_IF(failed, ACLNN_ERR_INNER_STATIC_WORKSPACE_INVALID, leave, __VA_ARGS__)
#define OP_CHECK_INFERSHAPE(failed, leave, ...) \
    SIM_REFUSE_IF(failed, ACLNN_ERR_INNER_INFERSHAPE_ERROR, leave, __VA_ARGS__)
