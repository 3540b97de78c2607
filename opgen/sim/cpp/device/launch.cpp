// Runs the cores of a launch in turn, each as a coroutine that gives way only at a SyncAll.
#ifdef __APPLE__
#define _XOPEN_SOURCE 700
#define _DARWIN_C_SOURCE
#endif
#include <sys/mman.h>
#include <ucontext.h>

#include <memory>
#include <numeric>

#include "events.h"
#include "global_memory.h"
#include "operands.h"
#include "scalar_cache.h"
#include "trace.h"

namespace opgen::device {

namespace {

constexpr uint32_t kMaxBlockDim = 65535;
constexpr size_t kStackBytes = 1 << 20;
constexpr size_t kGuardBytes = 1 << 16;

// What a core needs while it runs. These are kept from launch to launch.
struct Worker {
    Worker() : stack(mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))
    {
        if (stack == MAP_FAILED) {
            throw std::bad_alloc();
        }
        mprotect(stack, kGuardBytes, PROT_NONE);
    }

    ~Worker()
    {
        munmap(stack, kStackBytes);
    }

    void* stack;
    ucontext_t context;
    std::optional<Core> core;
    uint32_t awaitedCores = 0; // at a SyncAll, how many of the first cores take part; otherwise 0
    UnifiedBuffer ub;
};

std::vector<std::unique_ptr<Worker>> workers;
Worker* currentWorker = nullptr;
ucontext_t schedulerContext;
std::vector<uint32_t> unstartedCores; // the next is last

// A worker takes core after core, so that a launch without SyncAll needs only one.
void RunCores()
{
    Worker& worker = *currentWorker;
    try {
        while (!unstartedCores.empty() && !session.result.fault) {
            running = &worker.core.emplace();
            running->index = unstartedCores.back();
            running->ub = &worker.ub;
            unstartedCores.pop_back();
            session.launch->entry(session.launch->arguments.data());
            // A TPipe that was never destroyed still gets its checks.
            if (running->pipeOpen) {
                ClosePipe();
            }
            CheckCoreAtExit();
            session.lastSite = running->call.site;
        }
    } catch (const Aborted&) {
        // The scheduler finds the fault in the result.
    }
}

void Resume(Worker& worker)
{
    currentWorker = &worker;
    running = worker.core ? &*worker.core : nullptr;
    worker.awaitedCores = 0;
    swapcontext(&schedulerContext, &worker.context);
    running = nullptr;
    if (session.result.fault) {
        throw Aborted();
    }
}

void Start(Worker& worker)
{
    getcontext(&worker.context);
    worker.context.uc_stack.ss_sp = worker.stack;
    worker.context.uc_stack.ss_size = kStackBytes;
    worker.context.uc_link = &schedulerContext;
    makecontext(&worker.context, RunCores, 0);
    Resume(worker);
}

// Faults unless every running core that the SyncAll awaits has arrived at one for the same cores.
void CheckAllHaveArrived(const std::vector<Worker*>& waiting, const std::vector<uint32_t>& cores)
{
    const uint32_t awaited = waiting.front()->awaitedCores;
    std::vector<bool> arrived(session.launch->blockDim);
    for (const Worker* worker : waiting) {
        arrived[worker->core->index] = worker->awaitedCores == awaited;
    }
    for (uint32_t core : cores) {
        if (core < awaited && !arrived[core]) {
            running = &*waiting.front()->core;
            Fail("deadlock", "it waits for core %u, which never arrives", core);
        }
    }
}

void Schedule(const std::vector<uint32_t>& cores)
{
    unstartedCores.assign(cores.rbegin(), cores.rend());
    std::vector<Worker*> waiting;
    while (!unstartedCores.empty()) {
        if (workers.size() == waiting.size()) {
            workers.push_back(std::make_unique<Worker>());
        }
        Worker& worker = *workers[waiting.size()];
        Start(worker);
        if (worker.awaitedCores != 0) {
            waiting.push_back(&worker);
        }
    }
    while (!waiting.empty()) {
        CheckAllHaveArrived(waiting, cores);
        for (const Worker* worker : waiting) {
            ++session.phases[worker->core->index];
        }
        std::vector<Worker*> released;
        released.swap(waiting);
        for (Worker* worker : released) {
            Resume(*worker);
            if (worker->awaitedCores != 0) {
                waiting.push_back(worker);
            }
        }
    }
}

void WaitForCores(uint32_t count)
{
    if (session.launch->blockDim > chip.vectorCores) {
        Fail("deadlock", "the launch has %u blocks but %s has %" PRId64 " cores, so some cannot start",
             session.launch->blockDim, chip.name.c_str(), chip.vectorCores);
    }
    if (session.launch->blockDim > 1 && !session.launch->startsTogether) {
        Fail("deadlock", "another stream may hold the cores that it waits for; call SetScheduleMode(1) in tiling");
    }
    DrainPipes();
    if (TraceEvent* event = Trace(TraceKind::kSyncAll, kAllPipes)) {
        event->elements = count;
    }
    currentWorker->awaitedCores = count;
    swapcontext(&currentWorker->context, &schedulerContext);
}

std::vector<uint32_t> ChooseCores(const Launch& launch)
{
    if (chip.name.empty()) {
        Fail("bad-argument", "no chip has been selected");
    }
    RequireRange("blockDim", launch.blockDim, 1, kMaxBlockDim);
    std::vector<uint32_t> cores = launch.cores;
    for (uint32_t core : cores) {
        RequireRange("a chosen core", core, 0, launch.blockDim - 1);
    }
    if (cores.empty()) {
        cores.resize(launch.blockDim);
        std::iota(cores.begin(), cores.end(), 0);
    }
    return cores;
}

} // namespace

void SyncCoresByHardware(bool vectorCoresOnly, Site site)
{
    const Core& core = Enter("SyncAll", site);
    if (!chip.hasHardwareSync) {
        Fail("unsupported", "%s has only the form with a workspace", chip.name.c_str());
    }
    if (core.kernelType == KERNEL_TYPE_AIV_ONLY) {
        Fail("deadlock", "a kernel of KERNEL_TYPE_AIV_ONLY cannot use it; declare KERNEL_TYPE_MIX_AIV_1_0");
    }
    if (!vectorCoresOnly) {
        Fail("deadlock", "with isAIVOnly false it waits for cube cores, which a vector kernel does not start");
    }
    WaitForCores(session.launch->blockDim);
}

void SyncCoresBySoftware(const Global& flags, const Local& work, int32_t cores, Site site)
{
    Core& core = Enter("SyncAll", site);
    RequireRange("usedCores", cores, 0, session.launch->blockDim);
    const uint32_t count = cores == 0 ? session.launch->blockDim : static_cast<uint32_t>(cores);
    RequireRange("the index of this core", core.index, 0, count - 1);
    const Operand scratch("the UB workspace", work, count * kBlockBytes);
    const Span span{static_cast<int64_t>(flags.address), static_cast<int64_t>(flags.address) + count * kBlockBytes};
    const size_t region = LocateGm(flags, span, true);
    if (!session.options.timingOnly) {
        RequireGmDefined(flags, span, "counts the cores in");
        if (FirstNonzero(PointerTo(span.begin), span.Size()) < span.Size()) {
            Fail("bad-argument", "%s must be zero", DescribeGm(region, span).c_str());
        }
        core.ub->definedness.Undefine(scratch.footprint.Hull());
    }
    WaitForCores(count);
}

Result Run(const Launch& launch)
{
    session = Session();
    session.launch = &launch;
    session.options = launch.options;
    ResetGlobalMemory();
    ResetScalarCaches();
    ClearTraceNames();
    try {
        const std::vector<uint32_t> cores = ChooseCores(launch);
        session.phases.resize(launch.blockDim);
        Schedule(cores);
        if (launch.cores.empty() && !launch.options.timingOnly) {
            CheckOutputsAreWritten();
        }
    } catch (const Aborted&) {
        running = nullptr;
    }
    return std::move(session.result);
}

} // namespace opgen::device
