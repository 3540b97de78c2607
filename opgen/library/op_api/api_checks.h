// Argument checks and conversions for aclnn functions and l0ops. A check logs the reason when it fails.
#ifndef OPGEN_API_CHECKS_H
#define OPGEN_API_CHECKS_H

#include <cmath>
#include <algorithm>
#include <functional>
#include <initializer_list>
#include <vector>

#include "aclnn_kernels/contiguous.h"
#include "opdev/common_types.h"
#include "opdev/data_type_utils.h"
#include "opdev/format_utils.h"
#include "opdev/op_executor.h"
#include "opdev/op_log.h"
#include "opdev/platform.h"
#include "opdev/shape_utils.h"
#include "opdev/tensor_view_utils.h"
#include "../op_host/host_shapes.h"

namespace opapi {

using SocSet = uint32_t;

constexpr SocSet kNoSoc = 0;
constexpr SocSet kAscend910B = 1U << 0;
constexpr SocSet kAscend910_93 = 1U << 1;
constexpr SocSet kAscend950 = 1U << 2;
constexpr SocSet kAscend310P = 1U << 3;

inline bool HasCurrentSoc(SocSet socs)
{
    switch (op::GetCurrentPlatformInfo().GetSocVersion()) {
        case op::SocVersion::ASCEND910B:
            return (socs & kAscend910B) != 0;
        case op::SocVersion::ASCEND910_93:
            return (socs & kAscend910_93) != 0;
        case op::SocVersion::ASCEND910_95: // the 950, by the name that both CANN 8 and 9 have for it
            return (socs & kAscend950) != 0;
        case op::SocVersion::ASCEND310P:
            return (socs & kAscend310P) != 0;
        default:
            return false;
    }
}

// The dtype of a type variable that no argument of the call decides.
constexpr op::DataType kAnyDtype = ge::DT_MAX;

inline op::DataType DtypeIfPresent(const aclTensor* tensor)
{
    return tensor == nullptr ? kAnyDtype : tensor->GetDataType();
}

inline op::DataType FirstKnown(std::initializer_list<op::DataType> dtypes)
{
    for (const op::DataType dtype : dtypes) {
        if (dtype != kAnyDtype) {
            return dtype;
        }
    }
    return kAnyDtype;
}

inline op::DataType ToDtype(int64_t attr)
{
    return attr >= 0 && attr < ge::DT_MAX ? static_cast<op::DataType>(attr) : ge::DT_UNDEFINED;
}

inline ge::AscendString Describe(op::DataType dtype)
{
    return dtype == kAnyDtype ? ge::AscendString("any dtype") : op::ToString(dtype);
}

inline ge::AscendString Describe(const aclTensor* tensor)
{
    return tensor == nullptr ? ge::AscendString("absent") : op::ToString(tensor->GetViewShape());
}

inline opcall::Shape ViewDims(const aclTensor* tensor)
{
    return opcall::DimsOf(tensor->GetViewShape());
}

inline op::Shape ToOpShape(const opcall::Shape& dims)
{
    op::Shape shape;
    opcall::CopyDims(dims, shape);
    return shape;
}

inline std::vector<int64_t> ToVector(const aclIntArray* array)
{
    return {array->GetData(), array->GetData() + array->Size()};
}

inline std::vector<double> ToVector(const aclFloatArray* array)
{
    return {array->GetData(), array->GetData() + array->Size()};
}

inline const aclIntArray* ToArray(const std::vector<int64_t>& items, aclOpExecutor* executor)
{
    return executor->AllocIntArray(items.data(), items.size());
}

inline const aclFloatArray* ToArray(const std::vector<double>& items, aclOpExecutor* executor)
{
    const std::vector<float> rounded(items.data(), items.data() + items.size());
    return executor->AllocFloatArray(rounded.data(), rounded.size());
}

// CANN stores a float attr as a float32, which must not turn it into 0 or an infinity.
inline bool CheckFloatAttr(const char* name, double value)
{
    const float stored = static_cast<float>(value);
    if ((stored == 0) != (value == 0) || std::isinf(stored) != std::isinf(value)) {
        OP_LOGE(ACLNN_ERR_PARAM_INVALID, "%s is %g, which float32 cannot hold.", name, value);
        return false;
    }
    return true;
}

// An absent tensor passes this and the checks below.
inline bool CheckDtype(const char* name, const aclTensor* tensor, op::DataType dtype)
{
    if (tensor != nullptr && tensor->GetDataType() != dtype) {
        OP_LOGE(ACLNN_ERR_PARAM_INVALID, "%s must be %s, but is %s.", name, op::ToString(dtype).GetString(),
                op::ToString(tensor->GetDataType()).GetString());
        return false;
    }
    return true;
}

inline bool CheckRankAndFormat(const char* name, const aclTensor* tensor)
{
    if (tensor != nullptr && tensor->GetViewShape().GetDimNum() > opcall::kMaxRank) {
        OP_LOGE(ACLNN_ERR_PARAM_INVALID, "%s has %zu dims, but may have at most %zu.", name,
                tensor->GetViewShape().GetDimNum(), opcall::kMaxRank);
        return false;
    }
    if (tensor != nullptr && op::IsPrivateFormat(tensor->GetStorageFormat())) {
        OP_LOGE(ACLNN_ERR_PARAM_INVALID, "%s has the private format %s; convert it to ND.", name,
                op::ToString(tensor->GetStorageFormat()).GetString());
        return false;
    }
    return true;
}

inline bool CheckShape(const char* name, const aclTensor* tensor, const opcall::Shape& shape)
{
    if (tensor != nullptr && ViewDims(tensor) != shape) {
        OP_LOGE(ACLNN_ERR_PARAM_INVALID, "%s must have the shape %s, but has %s.", name,
                op::ToString(ToOpShape(shape)).GetString(), Describe(tensor).GetString());
        return false;
    }
    return true;
}

// Only a result in the workspace needs a copy: any other is an updated input's own memory. A ViewCopy
// onto itself would keep the call out of the executor cache, and make aclSetAclOpExecutorRepeatable fail.
inline const aclTensor* CopyBack(const aclTensor* result, const aclTensor* output, aclOpExecutor* executor)
{
    return result->IsFromWorkspace() ? l0op::ViewCopy(result, output, executor) : output;
}

// The bytes that a kernel reaches directly. A strided tensor has none: if it shares memory, the kernel gets a copy.
struct ByteRange {
    uintptr_t begin = 0;
    uintptr_t end = 0;

    explicit ByteRange(const aclTensor* tensor)
    {
        if (tensor != nullptr && tensor->GetStorageAddr() != nullptr && op::IsContiguous(tensor)) {
            begin = reinterpret_cast<uintptr_t>(tensor->GetData());
            end = begin + static_cast<uintptr_t>(tensor->Numel()) * op::TypeSize(tensor->GetDataType());
        }
    }

    bool Overlaps(const ByteRange& other) const
    {
        return begin < end && other.begin < other.end && begin < other.end && other.begin < end;
    }
};

// Strided outputs are written last, one after another. That loses results if one has a stride of 0, or two start together.
template <typename Tensors>
bool CheckOwnElements(const Tensors& outputs)
{
    std::vector<const void*> starts;
    for (const aclTensor* output : outputs) {
        if (output == nullptr || output->GetStorageAddr() == nullptr || output->IsEmpty()) {
            continue;
        }
        for (size_t axis = 0; axis < output->GetViewShape().GetDimNum(); ++axis) {
            if (output->GetViewShape().GetDim(axis) > 1 && output->GetViewStrides()[axis] == 0) {
                OP_LOGE(ACLNN_ERR_PARAM_INVALID, "An output has a stride of 0, so its elements overlap in memory.");
                return false;
            }
        }
        starts.push_back(output->GetData());
    }
    std::sort(starts.begin(), starts.end(), std::less<const void*>());
    if (std::adjacent_find(starts.begin(), starts.end()) != starts.end()) {
        OP_LOGE(ACLNN_ERR_PARAM_INVALID, "Two outputs overlap in memory.");
        return false;
    }
    return true;
}

// An output may be an input, element for element. With any other overlap, one core could overwrite what another reads.
inline bool CheckOverlap(std::initializer_list<const aclTensor*> inputs,
                         std::initializer_list<const aclTensor*> outputs)
{
    for (auto output = outputs.begin(); output != outputs.end(); ++output) {
        const ByteRange written(*output);
        for (auto earlier = outputs.begin(); earlier != output; ++earlier) {
            if (written.Overlaps(ByteRange(*earlier))) {
                OP_LOGE(ACLNN_ERR_PARAM_INVALID, "Two outputs overlap in memory.");
                return false;
            }
        }
        for (const aclTensor* input : inputs) {
            const ByteRange read(input);
            if (written.Overlaps(read) &&
                (read.begin != written.begin || read.end != written.end || input->Numel() != (*output)->Numel())) {
                OP_LOGE(ACLNN_ERR_PARAM_INVALID, "An output overlaps an input in part; pass a copy of the input.");
                return false;
            }
        }
    }
    return CheckOwnElements(outputs);
}

// For a kernel that reads an element for more than the result in its own place. Given the shapes of its reductions'
// operands, it does so only for a tensor that is broadcast to them.
inline bool CheckAliases(std::initializer_list<const aclTensor*> inputs,
                         std::initializer_list<const aclTensor*> outputs,
                         std::initializer_list<opcall::Shape> spaces = {})
{
    int64_t leastElements = spaces.size() == 0 ? INT64_MAX : 0;
    for (const opcall::Shape& space : spaces) {
        leastElements = std::max(leastElements, opcall::ElementCount(space));
    }
    for (const aclTensor* output : outputs) {
        for (const aclTensor* input : inputs) {
            if (ByteRange(output).Overlaps(ByteRange(input)) && input->Numel() < leastElements) {
                OP_LOGE(ACLNN_ERR_PARAM_INVALID,
                        "An output is also an input that other results need; pass a copy of the input.");
                return false;
            }
        }
    }
    return true;
}

} // namespace opapi

#endif // OPGEN_API_CHECKS_H
