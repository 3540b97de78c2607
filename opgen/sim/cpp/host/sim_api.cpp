// What the driver needs beyond the acl and aclnn API. A returned text lasts until the next call of its function.
#include "host/acl_runtime.h"
#include "host/crashes.h"
#include "host/report.h"

using namespace simhost;

namespace {
const Operator* DefinedOperator()
{
    for (const auto& [type, definition] : Operators()) {
        if (definition.defined) {
            return &definition;
        }
    }
    return nullptr;
}

// Gives a tensor the shape of its view, as l0op::Contiguous would, but copies nothing.
const aclTensor* AsKernelTensor(const aclTensor* tensor, Executor& executor)
{
    if (tensor == nullptr) {
        return nullptr;
    }
    RequireContiguous(tensor, "a tensor of a direct launch", {"", 0});
    return executor.NewView(tensor, tensor->GetViewShape(), tensor->GetViewOffset());
}

Arg AsKernelArgument(const Arg& arg, Executor& executor)
{
    if (arg.kind == ArgKind::Tensor) {
        return AsKernelTensor(static_cast<const aclTensor*>(arg.pointer), executor);
    }
    if (arg.kind != ArgKind::TensorList) {
        return arg;
    }
    const auto& list = *static_cast<const aclTensorList*>(arg.pointer);
    std::vector<const aclTensor*> members;
    for (uint64_t member = 0; member < list.Size(); ++member) {
        members.push_back(AsKernelTensor(list[member], executor));
    }
    return executor.Own(new aclTensorList(members.data(), members.size()));
}
} // namespace

extern "C" {
void sim_select_chip(const char* description)
{
    SelectChip(description);
}

void sim_keep_signal_handlers()
{
    KeepSignalHandlers();
}

void sim_add_memory(const void* address, uint64_t bytes)
{
    AddDeviceMemory(address, bytes);
}

void sim_remove_memory(const void* address)
{
    RemoveDeviceMemory(address);
}

// Forgets the last call, and sets up the next.
void sim_begin_call(Mode mode, uint32_t coreCount, const uint32_t* cores, uint64_t coresSize, bool trace, bool autoSync,
                    bool paddedAllocations, uint32_t failingStep, uint32_t seed, const char* traceFile)
{
    Call& call = CurrentCall();
    call = Call();
    call.mode = mode;
    call.failingStep = failingStep;
    call.seed = seed;
    call.traceFile = traceFile == nullptr ? "" : traceFile;
    call.coreCount = coreCount;
    call.cores.assign(cores, cores + coresSize);
    call.options.timingOnly = mode != Mode::Run;
    call.options.trace = trace;
    call.options.autoSync = autoSync;
    call.options.paddedAllocations = paddedAllocations;
}

const char* sim_report_call()
{
    static std::string report;
    report = ReportCall();
    return report.c_str();
}

const char* sim_report_definition()
{
    static std::string report;
    report = DefinedOperator() == nullptr ? "null" : ReportDefinition(*DefinedOperator());
    return report.c_str();
}

// With sim_launch, stands for the graph engine, which needs no aclnn function. The arguments are the inputs, the outputs
// and every attr, in the OpDef's order. A null tensor in the place of an attr asks for its default.
aclnnStatus sim_launchGetWorkspaceSize(const Arg* args, uint64_t inputCount, uint64_t outputCount,
                                       uint64_t* workspaceSize, aclOpExecutor** result)
{
    return StatusOf([&] {
        UniqueExecutor owner(__func__);
        Executor& executor = Executor::Of(owner.get());
        executor.isGraph = true;
        Arguments arguments;
        for (uint64_t index = 0; index < inputCount + outputCount; ++index) {
            (index < inputCount ? arguments.inputs : arguments.outputs).push_back(AsKernelArgument(*args++, executor));
        }
        for (const AttrDef& attr : DefinedOperator()->attrs) {
            arguments.attrs.push_back(args->kind == ArgKind::Tensor ? attr.fallback : AttrValue(*args));
            ++args;
        }
        QueueOnAiCore(*DefinedOperator(), arguments, {"", 0}, executor);
        *workspaceSize = executor.GetWorkspaceSize();
        owner.ReleaseTo(result);
    });
}

aclnnStatus sim_launch(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream)
{
    return CommonOpExecutorRun(workspace, workspaceSize, executor, stream);
}
}
