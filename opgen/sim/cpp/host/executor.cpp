#include "host/executor.h"

#include <cstring>
#include <map>

#include "host/acl_runtime.h"
#include "host/conversion.h"
#include "host/executor_cache.h"
#include "host/hccl.h"
#include "opdev/shape_utils.h"
#include "opdev/tensor_view_utils.h"

using namespace simhost;

namespace {
constexpr uint64_t kAlignment = 512;
// A load on a chip without DataCopyPad may run this far past a tensor.
constexpr uint64_t kPadding = 32;

std::map<const aclOpExecutor*, std::shared_ptr<Executor>> liveExecutors;

bool StepFails(aclOpExecutor* executor)
{
    const auto lock = LockMachine();
    ++Executor::Of(executor).steps;
    Call& call = CurrentCall();
    const bool fails = ++call.steps == call.failingStep;
    if (fails) {
        OP_LOGE(ACLNN_ERR_INNER, "Step %u of the call fails, as asked.", call.steps);
    }
    return fails;
}

uint64_t StorageBytes(const Storage& storage)
{
    return storage.owner->Size() * op::TypeSize(storage.owner->GetDataType());
}

uint64_t SlotBytes(const Storage& storage)
{
    const uint64_t bytes = storage.place == Place::Workspace ? StorageBytes(storage) : 0;
    return bytes == 0 ? 0 : (bytes + kPadding + kAlignment - 1) / kAlignment * kAlignment;
}

void RequireMemory(const Task& task, const aclTensor* tensor)
{
    if (tensor->IsEmpty()) {
        return;
    }
    const Storage& storage = StorageOf(tensor);
    const auto size = static_cast<int64_t>(op::TypeSize(tensor->GetDataType()));
    const Span span = SpanOf(tensor);
    const bool inside = storage.place == Place::Device
                            ? IsDeviceMemory(storage.address + span.first * size, (span.last + 1 - span.first) * size)
                            : span.first >= 0 && static_cast<uint64_t>((span.last + 1) * size) <= StorageBytes(storage);
    if (!inside) {
        RaiseFault("bad-tensor",
                   Format("a tensor of %s, of shape %s, does not lie within one allocation on the device",
                          task.name.c_str(), op::ToString(tensor->GetViewShape()).GetString()),
                   task.site);
    }
}

const aclTensor* VectorTensor(aclOpExecutor* executor, const void* values, op::DataType from, uint64_t size,
                              op::DataType to)
{
    return Executor::Of(executor).NewHostTensor(values, from, {static_cast<int64_t>(size)}, to);
}
} // namespace

namespace simhost {
Executor& NewExecutor()
{
    const auto executor = std::make_shared<Executor>();
    liveExecutors.emplace(executor.get(), executor);
    return *executor;
}

aclTensor* Executor::NewTensor(Place place, const op::Shape& shape, op::DataType dataType, op::Format format)
{
    Storage& storage = storages.emplace_back(Storage{place});
    aclTensor* tensor = Own(new aclTensor(&storage, shape, dataType, format));
    storage.owner = tensor;
    return tensor;
}

aclTensor* Executor::NewView(const aclTensor* tensor, const op::Shape& shape, int64_t offset)
{
    aclTensor* view = Own(new aclTensor(&StorageOf(tensor), shape, tensor->GetDataType(), tensor->GetStorageFormat()));
    view->SetViewOffset(offset);
    return view;
}

aclTensor* Executor::NewHostTensor(const void* values, op::DataType from, const op::Shape& shape, op::DataType to)
{
    if (!IsConvertible(from) || !IsConvertible(to)) {
        OP_LOGE(ACLNN_ERR_INNER, "Cannot convert %s to %s.", op::ToString(from).GetString(),
                op::ToString(to).GetString());
        return nullptr;
    }
    CHECK_RET(!StepFails(this), nullptr);
    aclTensor* tensor = NewTensor(Place::Host, shape, to);
    Storage& storage = StorageOf(tensor);
    storage.hostBytes.resize(BytesOf(tensor) + kPadding, kPoison);
    storage.address = storage.hostBytes.data();
    Convert(values, from, storage.address, to, tensor->Numel());
    return tensor;
}

aclTensor* Executor::NewKernelWorkspace(uint64_t bytes)
{
    return NewTensor(Place::Workspace, {static_cast<int64_t>(bytes)}, ge::DT_UINT8);
}

void Executor::Queue(Task task)
{
    if (StepFails(this)) {
        throw Refusal{ACLNN_ERR_INNER};
    }
    for (const aclTensor* input : task.inputs) {
        if (input->IsFromWorkspace() && !input->IsEmpty() && !StorageOf(input).written) {
            RaiseFault("unwritten-tensor", task.name + " reads a tensor that no earlier work of this call writes",
                       task.site);
        }
    }
    for (const aclTensor* output : task.outputs) {
        StorageOf(output).written = true;
    }
    tasks.push_back(std::move(task));
}

void Executor::Run(uint8_t* workspace, uint64_t workspaceSize)
{
    const uint64_t needed = GetWorkspaceSize();
    if (needed != 0 && (workspaceSize < needed || !IsDeviceMemory(workspace, needed))) {
        RaiseFault("workspace", Format("the call needs %lu bytes of device memory as its workspace, but was given %lu",
                                       needed, workspace == nullptr ? 0 : workspaceSize));
    }
    for (Storage& storage : storages) {
        if (storage.target != nullptr) {
            storage.address = DataOf(storage.target);
        } else if (storage.place == Place::Workspace) {
            storage.address = workspace;
            workspace += SlotBytes(storage);
            if (storage.written && CurrentCall().mode == Mode::Run && CurrentCall().cores.empty()) {
                memset(storage.address, kPoison, SlotBytes(storage));
            }
        }
    }
    for (const Task& task : tasks) {
        for (const auto* tensors : {&task.inputs, &task.outputs}) {
            for (const aclTensor* tensor : *tensors) {
                RequireMemory(task, tensor);
            }
        }
        task.run();
    }
}

void RequireContiguous(const aclTensor* tensor, const std::string& name, CallSite site)
{
    if (!op::IsContiguous(tensor)) {
        RaiseFault("not-contiguous", name + " is a strided view; pass it through l0op::Contiguous or l0op::ViewCopy",
                   site);
    }
}
} // namespace simhost

aclTensor* aclOpExecutor::AllocTensor(const op::Shape& shape, op::DataType dataType, op::Format format)
{
    CHECK_RET(!StepFails(this), nullptr);
    return Executor::Of(this).NewTensor(Place::Workspace, shape, dataType, format);
}

aclTensor* aclOpExecutor::AllocTensor(const op::Shape& storageShape, const op::Shape& originShape,
                                      op::DataType dataType, op::Format storageFormat, op::Format originFormat)
{
    aclTensor* tensor = AllocTensor(originShape, dataType, originFormat);
    CHECK_RET(tensor != nullptr, nullptr);
    tensor->SetStorageShape(storageShape);
    tensor->SetStorageFormat(storageFormat);
    return tensor;
}

aclTensor* aclOpExecutor::AllocTensor(op::DataType dataType, op::Format storageFormat, op::Format originFormat)
{
    return AllocTensor(op::Shape(), op::Shape(), dataType, storageFormat, originFormat);
}

aclTensor* aclOpExecutor::CreateView(const aclTensor* tensor, const op::Shape& shape, int64_t offset)
{
    CHECK_RET(!StepFails(this), nullptr);
    return Executor::Of(this).NewView(tensor, shape, offset);
}

aclIntArray* aclOpExecutor::AllocIntArray(const int64_t* values, uint64_t size)
{
    CHECK_RET(!StepFails(this), nullptr);
    return Executor::Of(this).Own(new aclIntArray(values, size));
}

aclFloatArray* aclOpExecutor::AllocFloatArray(const float* values, uint64_t size)
{
    CHECK_RET(!StepFails(this), nullptr);
    return Executor::Of(this).Own(new aclFloatArray(values, size));
}

aclTensorList* aclOpExecutor::AllocTensorList(const aclTensor* const* tensors, uint64_t size)
{
    CHECK_RET(!StepFails(this), nullptr);
    return Executor::Of(this).Own(new aclTensorList(tensors, size));
}

aclScalar* aclOpExecutor::AllocScalar(const void* data, op::DataType dataType)
{
    return Executor::Of(this).Own(new aclScalar(data, dataType));
}

const aclTensor* aclOpExecutor::ConvertToTensor(const aclScalar* value, op::DataType dataType)
{
    return Executor::Of(this).NewHostTensor(value->GetData(), value->GetDataType(), op::Shape(), dataType);
}

const aclTensor* aclOpExecutor::ConvertToTensor(const aclIntArray* values, op::DataType dataType)
{
    return ConvertToTensor(values->GetData(), values->Size(), dataType);
}

const aclTensor* aclOpExecutor::ConvertToTensor(const aclFloatArray* values, op::DataType dataType)
{
    return ConvertToTensor(values->GetData(), values->Size(), dataType);
}

const aclTensor* aclOpExecutor::ConvertToTensor(const int64_t* values, uint64_t size, op::DataType dataType)
{
    return VectorTensor(this, values, ge::DT_INT64, size, dataType);
}

const aclTensor* aclOpExecutor::ConvertToTensor(const float* values, uint64_t size, op::DataType dataType)
{
    return VectorTensor(this, values, ge::DT_FLOAT, size, dataType);
}

const aclTensor* aclOpExecutor::ConvertToTensor(const double* values, uint64_t size, op::DataType dataType)
{
    return VectorTensor(this, values, ge::DT_DOUBLE, size, dataType);
}

uint64_t aclOpExecutor::GetWorkspaceSize() const
{
    uint64_t total = 0;
    for (const Storage& storage : static_cast<const Executor*>(this)->storages) {
        total += SlotBytes(storage);
    }
    return total;
}

void aclOpExecutor::AbandonCache(bool disableRepeat)
{
    Executor& executor = Executor::Of(this);
    executor.key.clear();
    executor.repeat = disableRepeat ? Repeat::Impossible : executor.repeat;
}

UniqueExecutor::UniqueExecutor(const char*) : executor_(nullptr)
{
    const auto lock = LockMachine();
    Executor& executor = NewExecutor();
    if (StepFails(&executor)) {
        aclDestroyAclOpExecutor(&executor);
    } else {
        TakeCallKey(executor);
        executor_ = &executor;
    }
}

UniqueExecutor::~UniqueExecutor()
{
    aclDestroyAclOpExecutor(executor_);
}

void UniqueExecutor::ReleaseTo(aclOpExecutor** executor)
{
    if (executor != nullptr) {
        *executor = executor_;
        executor_ = nullptr;
    }
}

aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor* executor)
{
    const auto lock = LockMachine();
    CHECK_RET(liveExecutors.erase(executor) != 0, ACLNN_ERR_PARAM_NULLPTR);
    return ACLNN_SUCCESS;
}

aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor* executor)
{
    const auto lock = LockMachine();
    CHECK_RET(liveExecutors.count(executor) != 0, ACLNN_ERR_INNER_NULLPTR);
    Executor& own = Executor::Of(executor);
    CHECK_COND(own.cached == nullptr, ACLNN_ERR_INNER, "An executor from the cache cannot be made repeatable.");
    CHECK_COND(own.repeat != Repeat::Impossible && CanMove(own), ACLNN_ERR_INNER,
               "The executor cannot be repeated: its work depends on the addresses of the first phase.");
    own.AbandonCache();
    own.repeat = Repeat::Asked;
    return ACLNN_SUCCESS;
}

aclnnStatus CommonOpExecutorRun(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream)
{
    return StatusOf([&] {
        const auto found = liveExecutors.find(executor);
        if (found == liveExecutors.end()) {
            RaiseFault("executor",
                       "the first phase did not release this executor to its caller, or it has run already");
        }
        const std::shared_ptr<Executor> owned = found->second;
        if (owned->repeat != Repeat::Asked) {
            liveExecutors.erase(found);
        }
        const auto run = [=] {
            if (owned->cached != nullptr) {
                return RunCached(*owned, static_cast<uint8_t*>(workspace), workspaceSize);
            }
            owned->Run(static_cast<uint8_t*>(workspace), workspaceSize);
            KeepForLaterCalls(owned);
        };
        RunOrDefer(run, owned->needsRanks);
    });
}
