// Collects the work of one aclnn call in its first phase, and runs it in the second.
#pragma once

#include "aclnn/aclnn_base.h"
#include "opdev/common_types.h"
#include "opdev/op_arg_def.h"
#include "opdev/op_def.h"
#include "opdev/op_log.h"

namespace simhost {
struct Executor;
}

struct aclOpExecutor {
    aclTensor* AllocTensor(const op::Shape& shape, op::DataType dataType, op::Format format = ge::FORMAT_ND);
    aclTensor* AllocTensor(const op::Shape& storageShape, const op::Shape& originShape, op::DataType dataType,
                           op::Format storageFormat, op::Format originFormat);
    // INFER_SHAPE gives this one its shape.
    aclTensor* AllocTensor(op::DataType dataType, op::Format storageFormat, op::Format originFormat);
    aclTensor* CreateView(const aclTensor* tensor, const op::Shape& shape, int64_t offset);

    aclIntArray* AllocIntArray(const int64_t* values, uint64_t size);
    aclFloatArray* AllocFloatArray(const float* values, uint64_t size);
    aclTensorList* AllocTensorList(const aclTensor* const* tensors, uint64_t size);
    aclScalar* AllocScalar(const void* data, op::DataType dataType);
    aclScalar* AllocScalar(float value)
    {
        return AllocScalar(&value, ge::DT_FLOAT);
    }
    aclScalar* AllocScalar(double value)
    {
        return AllocScalar(&value, ge::DT_DOUBLE);
    }
    aclScalar* AllocScalar(int32_t value)
    {
        return AllocScalar(&value, ge::DT_INT32);
    }
    aclScalar* AllocScalar(int64_t value)
    {
        return AllocScalar(&value, ge::DT_INT64);
    }
    aclScalar* AllocScalar(bool value)
    {
        return AllocScalar(&value, ge::DT_BOOL);
    }

    // Each gives a host tensor: of rank 0 for a scalar, otherwise of rank 1.
    const aclTensor* ConvertToTensor(const aclScalar* value, op::DataType dataType);
    const aclTensor* ConvertToTensor(const aclIntArray* values, op::DataType dataType);
    const aclTensor* ConvertToTensor(const aclFloatArray* values, op::DataType dataType);
    const aclTensor* ConvertToTensor(const int64_t* values, uint64_t size, op::DataType dataType);
    const aclTensor* ConvertToTensor(const float* values, uint64_t size, op::DataType dataType);
    const aclTensor* ConvertToTensor(const double* values, uint64_t size, op::DataType dataType);

    uint64_t GetWorkspaceSize() const;
    // Keeps the executor out of the cache.
    void AbandonCache(bool disableRepeat = false);

private:
    friend struct simhost::Executor;
    aclOpExecutor() = default;
};

class UniqueExecutor {
public:
    explicit UniqueExecutor(const char* functionName);
    UniqueExecutor(const UniqueExecutor&) = delete;
    ~UniqueExecutor();
    aclOpExecutor* get() const
    {
        return executor_;
    }
    aclOpExecutor* operator->()
    {
        return executor_;
    }
    void ReleaseTo(aclOpExecutor** executor);

private:
    aclOpExecutor* executor_;
};

// Runs the executor's work, and destroys it unless it is repeatable.
aclnnStatus CommonOpExecutorRun(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream);
