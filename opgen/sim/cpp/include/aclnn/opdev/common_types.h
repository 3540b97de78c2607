// Tensors, scalars and arrays as an operator's API code sees them.
#pragma once

#include "aclnn/acl_meta.h"
#include "exe_graph/runtime/shape.h"
#include "graph/ascend_string.h"
#include "opdev/fast_vector.h"

namespace op {
constexpr uint64_t MAX_DIM_NUM = 25;
using Strides = FVector<int64_t, MAX_DIM_NUM>;
using ShapeVector = FVector<int64_t, MAX_DIM_NUM>;
using Shape = gert::Shape;
using Format = ge::Format;
using DataType = ge::DataType;

ge::AscendString ToString(DataType dataType);
size_t TypeSize(DataType dataType);
void ToContiguousStrides(const Shape& shape, Strides& strides);
} // namespace op

namespace simhost {
struct Storage;
struct TensorAccess;

template <typename T>
class Array {
public:
    Array(const T* values, uint64_t size) : values_(values, values + size) {}
    uint64_t Size() const
    {
        return values_.size();
    }
    const T* GetData() const
    {
        return values_.data();
    }
    const T& operator[](uint64_t index) const
    {
        return values_[index];
    }

private:
    op::FVector<T> values_;
};
} // namespace simhost

struct aclIntArray : simhost::Array<int64_t> {
    using Array::Array;
};
struct aclFloatArray : simhost::Array<float> {
    using Array::Array;
};
struct aclBoolArray : simhost::Array<bool> {
    using Array::Array;
};
struct aclTensorList : simhost::Array<const aclTensor*> {
    using Array::Array;
};

struct aclTensor {
    aclTensor(simhost::Storage* storage, const op::Shape& shape, op::DataType dataType, op::Format format);
    aclTensor(const aclTensor&) = delete;

    const op::Shape& GetViewShape() const
    {
        return viewShape_;
    }
    const op::Shape& GetStorageShape() const
    {
        return storageShape_;
    }
    const op::Shape& GetOriginalShape() const
    {
        return originalShape_;
    }
    const op::Strides& GetViewStrides() const
    {
        return strides_;
    }
    int64_t GetViewOffset() const
    {
        return offset_;
    }
    op::Format GetViewFormat() const
    {
        return viewFormat_;
    }
    op::Format GetStorageFormat() const
    {
        return storageFormat_;
    }
    op::Format GetOriginalFormat() const
    {
        return originalFormat_;
    }
    op::DataType GetDataType() const
    {
        return dataType_;
    }

    // Also makes the strides contiguous.
    void SetViewShape(const op::Shape& shape);
    void SetStorageShape(const op::Shape& shape) const
    {
        storageShape_ = shape;
    }
    void SetOriginalShape(const op::Shape& shape) const
    {
        originalShape_ = shape;
    }
    void SetViewStrides(const op::Strides& strides)
    {
        strides_ = strides;
    }
    void SetViewOffset(int64_t offset) const
    {
        offset_ = offset;
    }
    void SetViewFormat(op::Format format)
    {
        viewFormat_ = format;
    }
    void SetStorageFormat(op::Format format)
    {
        storageFormat_ = format;
    }
    void SetOriginalFormat(op::Format format)
    {
        originalFormat_ = format;
    }
    void SetDataType(op::DataType dataType)
    {
        dataType_ = dataType;
    }

    int64_t Size() const
    {
        return storageShape_.GetShapeSize();
    }
    int64_t Numel() const
    {
        return viewShape_.GetShapeSize();
    }
    bool IsEmpty() const
    {
        return viewShape_.GetShapeSize() == 0;
    }
    bool IsFromWorkspace() const;
    // The address of the view's first element.
    void* GetData() const;
    void* GetStorageAddr() const;

private:
    friend struct simhost::TensorAccess;
    simhost::Storage* storage_;
    op::Shape viewShape_;
    mutable op::Shape storageShape_;
    mutable op::Shape originalShape_;
    op::Strides strides_;
    mutable int64_t offset_ = 0;
    op::DataType dataType_;
    op::Format viewFormat_;
    op::Format storageFormat_;
    op::Format originalFormat_;
};

struct aclScalar {
    aclScalar(const void* data, op::DataType dataType);
    const void* GetData() const
    {
        return bytes_;
    }
    uint64_t Size() const
    {
        return op::TypeSize(dataType_);
    }
    op::DataType GetDataType() const
    {
        return dataType_;
    }
    bool ToBool() const;
    int32_t ToInt32() const;
    int64_t ToInt64() const;
    uint64_t ToUint64() const;
    float ToFloat() const;
    double ToDouble() const;

private:
    alignas(8) unsigned char bytes_[16] = {};
    op::DataType dataType_;
};
