// Tensors, scalars and arrays, and the C functions that make them.
#include "host/tensors.h"

#include <cstring>

#include "host/conversion.h"
#include "opdev/data_type_utils.h"
#include "opdev/format_utils.h"
#include "opdev/op_log.h"
#include "opdev/shape_utils.h"
#include "opdev/tensor_view_utils.h"

using namespace simhost;

namespace {
template <typename T>
T ValueAs(const aclScalar& scalar, op::DataType dataType)
{
    T value = {};
    if (IsConvertible(scalar.GetDataType())) {
        Convert(scalar.GetData(), scalar.GetDataType(), &value, dataType, 1);
    }
    return value;
}

template <typename Array, typename T>
Array* CreateArray(const T* values, uint64_t size)
{
    return values == nullptr && size != 0 ? nullptr : new Array(values, size);
}

template <typename T>
aclnnStatus Destroy(const T* object)
{
    delete object;
    return ACLNN_SUCCESS;
}
} // namespace

aclTensor::aclTensor(Storage* storage, const op::Shape& shape, op::DataType dataType, op::Format format)
    : storage_(storage),
      storageShape_(shape),
      originalShape_(shape),
      dataType_(dataType),
      viewFormat_(format),
      storageFormat_(format),
      originalFormat_(format)
{
    SetViewShape(shape);
}

void aclTensor::SetViewShape(const op::Shape& shape)
{
    viewShape_ = shape;
    op::ToContiguousStrides(shape, strides_);
}

bool aclTensor::IsFromWorkspace() const
{
    return storage_->place == Place::Workspace;
}

void* aclTensor::GetStorageAddr() const
{
    return storage_->address;
}

void* aclTensor::GetData() const
{
    return storage_->address == nullptr ? nullptr : storage_->address + offset_ * op::TypeSize(dataType_);
}

Span simhost::SpanOf(const aclTensor* tensor)
{
    Span span = {tensor->GetViewOffset(), tensor->GetViewOffset()};
    for (size_t axis = 0; axis < tensor->GetViewShape().GetDimNum(); ++axis) {
        const int64_t reach = tensor->GetViewStrides()[axis] * (tensor->GetViewShape()[axis] - 1);
        (reach < 0 ? span.first : span.last) += reach;
    }
    return span;
}

bool op::IsContiguous(const aclTensor* tensor)
{
    if (tensor == nullptr || tensor->Numel() <= 1 || IsPrivateFormat(tensor->GetStorageFormat())) {
        return true;
    }
    const Shape& shape = tensor->GetViewShape();
    Strides dense;
    ToContiguousStrides(shape, dense);
    for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) {
        if (shape[axis] != 1 && tensor->GetViewStrides()[axis] != dense[axis]) {
            return false;
        }
    }
    return true;
}

bool op::Validate(const aclTensor* tensor)
{
    const Span span = SpanOf(tensor);
    const bool inside = span.first >= 0 && span.last < tensor->GetStorageShape().GetShapeSize();
    if (!inside) {
        OP_LOGE(ACLNN_ERR_PARAM_INVALID, "A view of shape %s reaches outside its storage.",
                ToString(tensor->GetViewShape()).GetString());
    }
    return inside;
}

aclScalar::aclScalar(const void* data, op::DataType dataType) : dataType_(dataType)
{
    memcpy(bytes_, data, Size());
}

bool aclScalar::ToBool() const
{
    return ValueAs<bool>(*this, ge::DT_BOOL);
}

int32_t aclScalar::ToInt32() const
{
    return ValueAs<int32_t>(*this, ge::DT_INT32);
}

int64_t aclScalar::ToInt64() const
{
    return ValueAs<int64_t>(*this, ge::DT_INT64);
}

uint64_t aclScalar::ToUint64() const
{
    return ValueAs<uint64_t>(*this, ge::DT_UINT64);
}

float aclScalar::ToFloat() const
{
    return ValueAs<float>(*this, ge::DT_FLOAT);
}

double aclScalar::ToDouble() const
{
    return ValueAs<double>(*this, ge::DT_DOUBLE);
}

aclTensor* aclCreateTensor(const int64_t* viewDims, uint64_t viewDimsNum, aclDataType dataType, const int64_t* stride,
                           int64_t offset, aclFormat format, const int64_t* storageDims, uint64_t storageDimsNum,
                           void* tensorData)
{
    if ((viewDims == nullptr && viewDimsNum != 0) || (storageDims == nullptr && storageDimsNum != 0)) {
        return nullptr;
    }
    op::Shape shape;
    op::ToShape(storageDims, storageDimsNum, shape);
    auto* storage = new Storage{Place::Device, static_cast<uint8_t*>(tensorData)};
    auto* tensor = new aclTensor(storage, shape, op::ToOpDataType(dataType), static_cast<op::Format>(format));
    storage->handle.reset(tensor, [storage](const aclTensor* unused) {
        delete unused;
        delete storage;
    });
    op::ToShape(viewDims, viewDimsNum, shape);
    tensor->SetViewShape(shape);
    tensor->SetViewOffset(offset);
    if (stride != nullptr) {
        tensor->SetViewStrides(op::Strides(stride, stride + viewDimsNum));
    }
    return tensor;
}

aclScalar* aclCreateScalar(void* value, aclDataType dataType)
{
    return value == nullptr ? nullptr : new aclScalar(value, op::ToOpDataType(dataType));
}

aclIntArray* aclCreateIntArray(const int64_t* value, uint64_t size)
{
    return CreateArray<aclIntArray>(value, size);
}

aclFloatArray* aclCreateFloatArray(const float* value, uint64_t size)
{
    return CreateArray<aclFloatArray>(value, size);
}

aclBoolArray* aclCreateBoolArray(const bool* value, uint64_t size)
{
    return CreateArray<aclBoolArray>(value, size);
}

aclTensorList* aclCreateTensorList(const aclTensor* const* value, uint64_t size)
{
    return CreateArray<aclTensorList>(value, size);
}

aclnnStatus aclDestroyTensor(const aclTensor* tensor)
{
    if (tensor != nullptr) {
        const auto last = std::move(StorageOf(tensor).handle); // which may take the storage with it
    }
    return ACLNN_SUCCESS;
}

aclnnStatus aclDestroyScalar(const aclScalar* scalar)
{
    return Destroy(scalar);
}

aclnnStatus aclDestroyIntArray(const aclIntArray* array)
{
    return Destroy(array);
}

aclnnStatus aclDestroyFloatArray(const aclFloatArray* array)
{
    return Destroy(array);
}

aclnnStatus aclDestroyBoolArray(const aclBoolArray* array)
{
    return Destroy(array);
}

aclnnStatus aclDestroyTensorList(const aclTensorList* array)
{
    for (uint64_t index = 0; array != nullptr && index < array->Size(); ++index) {
        aclDestroyTensor((*array)[index]);
    }
    return Destroy(array);
}
