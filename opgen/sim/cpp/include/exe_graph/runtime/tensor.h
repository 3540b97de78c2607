// A tensor as shape inference and tiling see it.
#pragma once

#include "exe_graph/runtime/storage_shape.h"

namespace gert {
class StorageFormat {
public:
    explicit StorageFormat(ge::Format format) : format_(format) {}
    ge::Format GetStorageFormat() const
    {
        return format_;
    }
    ge::Format GetOriginFormat() const
    {
        return format_;
    }

private:
    ge::Format format_;
};

class CompileTimeTensorDesc : public StorageFormat {
public:
    CompileTimeTensorDesc(ge::DataType dataType, ge::Format format) : StorageFormat(format), dataType_(dataType) {}
    ge::DataType GetDataType() const
    {
        return dataType_;
    }
    const StorageFormat& GetFormat() const
    {
        return *this;
    }

private:
    ge::DataType dataType_;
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
    const void* GetAddr() const
    {
        return hostData_;
    }

private:
    StorageShape shape_;
    const void* hostData_;
};
} // namespace gert
