// The l0ops that CANN itself provides. Like any other, they only queue work.
#include <cstring>

#include "aclnn_kernels/cast.h"
#include "aclnn_kernels/common/op_error_check.h"
#include "aclnn_kernels/contiguous.h"
#include "aclnn_kernels/reshape.h"
#include "host/conversion.h"
#include "host/executor.h"
#include "opdev/format_utils.h"
#include "opdev/tensor_view_utils.h"

using namespace simhost;

namespace {
struct StridedCopy {
    const op::Shape& shape;
    const op::Strides& sourceStrides;
    const op::Strides& targetStrides;
    int64_t elementBytes;

    void Run(const uint8_t* source, uint8_t* target, size_t axis) const
    {
        const bool innermost = axis + 1 == shape.GetDimNum();
        const int64_t sourceStep = sourceStrides[axis] * elementBytes;
        const int64_t targetStep = targetStrides[axis] * elementBytes;
        if (innermost && sourceStep == elementBytes && targetStep == elementBytes) {
            memmove(target, source, shape[axis] * elementBytes);
            return;
        }
        for (int64_t index = 0; index < shape[axis]; ++index, source += sourceStep, target += targetStep) {
            if (innermost) {
                memmove(target, source, elementBytes);
            } else {
                Run(source, target, axis + 1);
            }
        }
    }
};

void CopyElements(const aclTensor* source, const aclTensor* target)
{
    if (op::IsContiguous(source) && op::IsContiguous(target)) {
        memmove(DataOf(target), DataOf(source), BytesOf(source));
        return;
    }
    const auto elementBytes = static_cast<int64_t>(op::TypeSize(source->GetDataType()));
    StridedCopy{source->GetViewShape(), source->GetViewStrides(), target->GetViewStrides(), elementBytes}.Run(
        DataOf(source), DataOf(target), 0);
}

void CastElements(const aclTensor* source, const aclTensor* target)
{
    Convert(DataOf(source), source->GetDataType(), DataOf(target), target->GetDataType(), source->Numel());
}

// Gives the target, or null if the work cannot be queued.
const aclTensor* QueueBuiltin(const char* name, void (*work)(const aclTensor*, const aclTensor*),
                              const aclTensor* source, const aclTensor* target, aclOpExecutor* executor)
{
    CHECK_RET(target != nullptr, nullptr);
    const auto run = [=] {
        CurrentCall().builtins.push_back(name);
        if (CurrentCall().mode == Mode::Run && !source->IsEmpty()) {
            work(source, target);
        }
    };
    const aclnnStatus status =
        StatusOf([&] { Executor::Of(executor).Queue({std::string("l0op::") + name, {source}, {target}, run}); });
    return status == ACLNN_SUCCESS ? target : nullptr;
}

// Without DataCopyPad a kernel may store a whole last block, so CANN wants an output to end where its storage does.
bool EndIsSafe(const aclTensor* output)
{
    return Platform().hasCopyPad || output->GetViewOffset() + output->Numel() == output->Size();
}

// Whether the kernel that produces x can write into y instead.
bool CanWriteDirectly(const aclTensor* x, const aclTensor* y)
{
    if (!x->IsFromWorkspace() || !op::IsContiguous(x) || !op::IsContiguous(y)) {
        return false;
    }
    const Storage& storage = StorageOf(x);
    return storage.written && BytesOf(storage.owner) == BytesOf(x) && EndIsSafe(y);
}
} // namespace

namespace l0op {
const aclTensor* Contiguous(const aclTensor* x, aclOpExecutor* executor)
{
    if (op::IsContiguous(x)) {
        return executor->CreateView(x, x->GetViewShape(), x->GetViewOffset());
    }
    CHECK_RET(op::Validate(x), nullptr);
    const aclTensor* dense = executor->AllocTensor(x->GetViewShape(), x->GetDataType(), x->GetStorageFormat());
    return QueueBuiltin("Contiguous", CopyElements, x, dense, executor);
}

const aclTensor* ViewCopy(const aclTensor* x, const aclTensor* y, aclOpExecutor* executor)
{
    SIM_INVALID_IF(y->IsFromWorkspace(), return nullptr, "ViewCopy must write to a tensor of the caller's.");
    SIM_INVALID_IF(x->GetStorageFormat() != y->GetStorageFormat() && x->GetStorageFormat() != ge::FORMAT_ND,
                   return nullptr, "ViewCopy cannot turn format %s into %s.", SIM_TEXT(x->GetStorageFormat()),
                   SIM_TEXT(y->GetStorageFormat()));
    OP_CHECK_DTYPE_NOT_SAME(x, y, return nullptr);
    if (x->Numel() != 1 || y->Numel() != 1) {
        OP_CHECK_SHAPE_NOT_EQUAL(x, y, return nullptr);
    }
    if (CanWriteDirectly(x, y)) {
        StorageOf(x).place = Place::Device;
        StorageOf(x).address = DataOf(y);
        StorageOf(x).target = y;
        return y;
    }
    if (!x->IsFromWorkspace() && op::IsContiguous(x) && op::IsContiguous(y) && x->GetData() == y->GetData()) {
        executor->AbandonCache(true); // at other addresses there would be something to copy
        return y;
    }
    if (x->IsFromWorkspace() && op::IsContiguous(x) && op::IsContiguous(y) && !EndIsSafe(y)) {
        executor->AbandonCache(); // CANN queues a plain memory copy, which it cannot keep
    }
    return QueueBuiltin("ViewCopy", CopyElements, x, y, executor);
}

const aclTensor* Cast(const aclTensor* self, op::DataType dstDtype, aclOpExecutor* executor)
{
    if (self->GetDataType() == dstDtype) {
        return self;
    }
    SIM_INVALID_IF(!IsConvertible(self->GetDataType()) || !IsConvertible(dstDtype), return nullptr,
                   "Cast cannot turn %s into %s.", SIM_TEXT(self->GetDataType()), SIM_TEXT(dstDtype));
    CHECK_RET(StatusOf([&] { RequireContiguous(self, "the input of l0op::Cast", {"", 0}); }) == ACLNN_SUCCESS, nullptr);
    const aclTensor* result = executor->AllocTensor(self->GetViewShape(), dstDtype, self->GetStorageFormat());
    return QueueBuiltin("Cast", CastElements, self, result, executor);
}

const aclTensor* Reshape(const aclTensor* x, const op::Shape& shape, aclOpExecutor* executor)
{
    op::Shape resolved = shape;
    for (size_t axis = 0; axis < resolved.GetDimNum(); ++axis) {
        if (resolved[axis] == -1 && resolved.GetShapeSize() < 0) {
            resolved[axis] = x->Numel() / -resolved.GetShapeSize();
        }
    }
    SIM_INVALID_IF(!op::IsContiguous(x) || resolved.GetShapeSize() != x->Numel(), return nullptr,
                   "Reshape needs a contiguous tensor with the elements of %s.", SIM_TEXT(shape));
    return executor->CreateView(x, resolved, x->GetViewOffset());
}

const aclTensor* Reshape(const aclTensor* x, const aclIntArray* shape, aclOpExecutor* executor)
{
    op::Shape dims;
    op::ToShape(shape->GetData(), shape->Size(), dims);
    return Reshape(x, dims, executor);
}
} // namespace l0op
