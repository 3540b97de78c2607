#include "host/executor_cache.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "opdev/op_dfx.h"

namespace simhost {
namespace {
constexpr size_t kMostKeyBytes = 8192;
constexpr size_t kMostKept = 10000;

struct Key {
    std::string bytes;
    std::vector<const aclTensor*> tensors;
    bool isComplete = false;
};

// As in CANN, each thread has a cache of its own.
thread_local std::map<std::string, std::shared_ptr<Executor>> kept;
thread_local std::vector<Key> openKeys; // one aclnn function may call another

void AddNull()
{
    AddBytesToKey(",", 1);
}

template <typename T>
void AddItems(const T* items, uint64_t count)
{
    AddBytesToKey(items, count * sizeof(T));
    AddToKey(count);
}

template <typename T>
void AddArray(const Array<T>* array)
{
    array == nullptr ? AddNull() : AddItems(array->GetData(), array->Size());
}

void AddDims(const int64_t* dims, size_t rank)
{
    AddBytesToKey(dims, rank * sizeof(int64_t));
    AddNull();
}

// Points the tensors of the kept call at other memory for a while. Their owner may still be using them.
class MovedTensors {
public:
    MovedTensors(const Executor& kept, const std::vector<uint8_t*>& addresses)
    {
        for (const auto& tensor : kept.arguments) {
            before_.emplace(&StorageOf(tensor.get()), StorageOf(tensor.get()).address);
        }
        for (size_t index = 0; index < addresses.size(); ++index) {
            StorageOf(kept.arguments[index].get()).address = addresses[index];
        }
    }
    MovedTensors(const MovedTensors&) = delete;
    ~MovedTensors()
    {
        for (const auto& [storage, address] : before_) {
            storage->address = address;
        }
    }

private:
    std::map<Storage*, uint8_t*> before_;
};
} // namespace

void AddBytesToKey(const void* bytes, size_t size)
{
    openKeys.back().bytes.append(static_cast<const char*>(bytes), size);
}

// All but its address.
void AddPointeeToKey(const aclTensor* tensor)
{
    if (tensor == nullptr) {
        return AddNull();
    }
    openKeys.back().tensors.push_back(tensor);
    AddDims(&tensor->GetViewShape()[0], tensor->GetViewShape().GetDimNum());
    AddDims(tensor->GetViewStrides().data(), tensor->GetViewStrides().size());
    AddDims(&tensor->GetStorageShape()[0], tensor->GetStorageShape().GetDimNum());
    AddToKey(tensor->GetDataType(), ',', tensor->GetViewOffset(), ',', tensor->GetViewFormat());
}

void AddPointeeToKey(const aclTensorList* list)
{
    if (list == nullptr) {
        return AddNull();
    }
    for (uint64_t member = 0; member < list->Size(); ++member) {
        AddPointeeToKey((*list)[member]);
    }
    AddToKey(list->Size());
}

void AddPointeeToKey(const aclScalar* scalar)
{
    if (scalar == nullptr) {
        return AddNull();
    }
    AddBytesToKey(scalar->GetData(), scalar->Size());
    AddToKey(',', scalar->GetDataType(), ',');
}

void AddPointeeToKey(const aclIntArray* array)
{
    AddArray(array);
}

void AddPointeeToKey(const aclFloatArray* array)
{
    AddArray(array);
}

void AddPointeeToKey(const aclBoolArray* array)
{
    AddArray(array);
}

void AddPointeeToKey(const char* text)
{
    text == nullptr ? AddNull() : AddItems(text, strlen(text));
}

FirstPhase::FirstPhase(const char* api)
{
    const auto lock = LockMachine();
    openKeys.emplace_back();
    AddToKey(api, Platform().chip.c_str(), CurrentCall().coreCount);
}

FirstPhase::~FirstPhase()
{
    openKeys.pop_back();
}

bool FirstPhase::FindInCache(uint64_t* workspaceSize, aclOpExecutor** result) const
{
    const auto lock = LockMachine();
    Key& key = openKeys.back();
    // It tells which handles are the same, but not which of them share memory.
    std::map<const aclTensor*, uint64_t> labels;
    for (const aclTensor* tensor : key.tensors) {
        AddToKey(labels.emplace(tensor, labels.size()).first->second);
    }
    // A step can be made to fail only in a call that takes it.
    key.isComplete = key.bytes.size() <= kMostKeyBytes && CurrentCall().failingStep == 0;
    const auto found = key.isComplete ? kept.find(key.bytes) : kept.end();
    if (found == kept.end()) {
        return false;
    }
    Executor& executor = NewExecutor();
    executor.cached = found->second;
    for (const aclTensor* tensor : key.tensors) {
        executor.addresses.push_back(StorageOf(tensor).address);
    }
    CurrentCall().steps += executor.cached->steps;
    CurrentCall().cached = true;
    *workspaceSize = executor.cached->GetWorkspaceSize();
    *result = &executor;
    return true;
}

void TakeCallKey(Executor& executor)
{
    if (openKeys.empty()) {
        return;
    }
    const Key& key = openKeys.back();
    for (const aclTensor* tensor : key.tensors) {
        if (StorageOf(tensor).handle.get() != tensor) {
            executor.arguments.clear();
            return;
        }
        executor.arguments.push_back(StorageOf(tensor).handle);
    }
    executor.key = key.isComplete ? key.bytes : "";
}

bool CanMove(const Executor& executor)
{
    std::set<const Storage*> given;
    for (const auto& tensor : executor.arguments) {
        given.insert(&StorageOf(tensor.get()));
    }
    const auto canMove = [&](const aclTensor* tensor) {
        const Storage& storage = StorageOf(tensor);
        return storage.place != Place::Device || given.count(storage.target ? &StorageOf(storage.target) : &storage);
    };
    return std::all_of(executor.tasks.begin(), executor.tasks.end(), [&](const Task& task) {
        return std::all_of(task.inputs.begin(), task.inputs.end(), canMove) &&
               std::all_of(task.outputs.begin(), task.outputs.end(), canMove);
    });
}

void KeepForLaterCalls(const std::shared_ptr<Executor>& executor)
{
    if (executor->key.empty() || !CanMove(*executor)) {
        return;
    }
    if (executor->needsRanks) {
        RaiseFault("executor",
                   "CANN would keep this call's HCCL context, and use it for a later group of the same name; "
                   "call AbandonCache");
    }
    if (kept.size() == kMostKept) {
        kept.clear();
    }
    kept.emplace(executor->key, executor);
}

void RunCached(const Executor& executor, uint8_t* workspace, uint64_t workspaceSize)
{
    const MovedTensors moved(*executor.cached, executor.addresses);
    executor.cached->Run(workspace, workspaceSize);
}
} // namespace simhost
