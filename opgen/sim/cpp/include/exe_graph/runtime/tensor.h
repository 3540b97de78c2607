// A tensor as shape inference and tiling see it.
#pragma once

#include "exe_graph/runtime/storage_shape.h"

namespace gert {
class CompileTimeTensorDesc {
public:
    CompileTimeTensorDesc(ge::DataType dataType, ge::Format format) : dataType_(dataType), format_(format) {}
    ge::DataType GetDataType() const
    {
        return dataType_;
    }
    ge::Format GetStorageFormat() const
    {
        return format_;
    }
    ge::Format GetOriginFormat() const
    {
        return format_;
    }

private:
    ge::DataType dataType_;
    ge::Format format_;
};

class Tensor : public CompileTimeTensorDesc {
public:
    Tensor(const StorageShape& shape, const CompileTimeTensorDesc& desc, const void* hostData)
        : CompileTimeTensorDesc(desc), shape_(shape), hostData_(hostData)
    {
    }
    const StorageShape& GetShape() const
    {
        return shape_;
    }
    const Shape& GetStorageShape() const
    {
        return shape_.GetStorageShape();
    }
    const Shape& GetOriginShape() const
    {
        return shape_.GetOriginShape();
    }
    int64_t GetShapeSize() const
    {
        return GetStorageShape().GetShapeSize();
    }
    // Null unless the tensor lives on the host: device memory cannot be read here.
    template <typename T>
    const T* GetData() const
    {
        return static_cast<const T*>(hostData_);
    }

private:
    StorageShape shape_;
    const void* hostData_;
};
} // namespace gert
