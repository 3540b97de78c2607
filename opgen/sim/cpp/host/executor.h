// The inside of an aclOpExecutor.
#pragma once

#include <functional>
#include <list>
#include <memory>

#include "host/session.h"
#include "host/tensors.h"
#include "opdev/op_executor.h"

namespace simhost {
struct Task {
    std::string name;
    std::vector<const aclTensor*> inputs;
    std::vector<const aclTensor*> outputs;
    std::function<void()> run;
    CallSite site = {"", 0};
};

enum class Repeat { Possible, Impossible, Asked };

struct Executor : aclOpExecutor {
    static Executor& Of(aclOpExecutor* executor)
    {
        return *static_cast<Executor*>(executor);
    }

    // Keeps an object until the executor ends.
    template <typename T>
    T* Own(T* object)
    {
        owned.emplace_back(object);
        return object;
    }
    aclTensor* NewTensor(Place place, const op::Shape& shape, op::DataType dataType, op::Format format = ge::FORMAT_ND);
    aclTensor* NewView(const aclTensor* tensor, const op::Shape& shape, int64_t offset);
    aclTensor* NewHostTensor(const void* values, op::DataType from, const op::Shape& shape, op::DataType to);
    // Memory that a kernel may use as it likes. It is not poisoned, since the device tracks what has been written to it.
    aclTensor* NewKernelWorkspace(uint64_t bytes);
    void Queue(Task task);
    void Run(uint8_t* workspace, uint64_t workspaceSize);

    std::vector<std::shared_ptr<void>> owned;
    std::list<Storage> storages;
    std::vector<Task> tasks;
    bool needsRanks = false; // a kernel of its is given an HCCL context
    bool isGraph = false;    // it stands for the graph engine, which lays out lists in its own way
    uint32_t steps = 0;      // of its first phase
    Repeat repeat = Repeat::Possible;

    std::string key;                                         // in the cache, or empty if it is not to be kept
    std::vector<std::shared_ptr<const aclTensor>> arguments; // the caller's tensors, in the key's order
    // One that comes from the cache has only these: the kept work, and this call's address for each of its arguments.
    std::shared_ptr<Executor> cached;
    std::vector<uint8_t*> addresses;
};

// It lasts until it has run, or until aclDestroyAclOpExecutor.
Executor& NewExecutor();

// A kernel takes a tensor for one dense run of elements, whatever its strides say.
void RequireContiguous(const aclTensor* tensor, const std::string& name, CallSite site);
} // namespace simhost
