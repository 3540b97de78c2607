// Runs the cores of a launch in turn, each as a coroutine that gives way only at a SyncAll or at a window.
#ifdef __APPLE__
#define _XOPEN_SOURCE 700
#define _DARWIN_C_SOURCE
#endif
#include <memory>
#include <numeric>
#include <utility>

#include "events.h"
#include "global_memory.h"
#include "operands.h"
#include "ranks.h"
#include "scalar_cache.h"
#include "trace.h"
#include "windows.h"

namespace opgen::device {

namespace {

constexpr uint32_t kMaxBlockDim = 65535;

// What a core needs while it runs. These are kept from launch to launch.
struct Worker {
    Coroutine coroutine;
    std::optional<Core> core;
    uint32_t awaitedCores = 0; // at a SyncAll, how many of the first cores take part; otherwise 0
    bool isAtWindow = false;
    UnifiedBuffer ub;
};

struct Scheduler {
    std::vector<std::unique_ptr<Worker>> workers;
    Worker* current = nullptr;
    ucontext_t context;
    std::vector<uint32_t> unstartedCores; // the next is last
    std::vector<Worker*> atSync;
    std::vector<Worker*> atWindow;
};

PerRank<Scheduler> scheduler;

// A worker takes core after core, so that a launch in which none gives way needs only one.
void RunCores()
{
    Worker& worker = *scheduler->current;
    try {
        while (!scheduler->unstartedCores.empty() && !session.result.fault) {
            running = &worker.core.emplace();
            running->index = scheduler->unstartedCores.back();
            running->ub = &worker.ub;
            scheduler->unstartedCores.pop_back();
            session.launch->entry(session.launch->arguments.data());
            // A TPipe that was never destroyed still gets its checks.
            if (running->pipeOpen) {
                ClosePipe();
            }
            CheckCoreAtExit();
            EndCoreForWindows();
            session.lastSite = running->call.site;
        }
    } catch (const Aborted&) {
        // The scheduler finds the fault in the result.
    }
}

void Resume(Worker& worker)
{
    scheduler->current = &worker;
    running = worker.core ? &*worker.core : nullptr;
    worker.awaitedCores = 0;
    worker.isAtWindow = false;
    swapcontext(&scheduler->context, &worker.coroutine.context);
    running = nullptr;
    if (session.result.fault) {
        throw Aborted();
    }
    if (worker.awaitedCores != 0 || worker.isAtWindow) {
        (worker.isAtWindow ? scheduler->atWindow : scheduler->atSync).push_back(&worker);
    }
}

// Until each has ended or come to a SyncAll. A core that is resumed while it waits reports that as a fault.
void RunThoseAtWindows()
{
    std::vector<Worker*>& paused = scheduler->atWindow;
    const auto canGoOn = [](const Worker* worker) { return !worker->core->peer->isWaiting; };
    for (bool hasRun = true; !paused.empty();) {
        const bool hasHope = GiveWayToRanks(!hasRun && std::none_of(paused.begin(), paused.end(), canGoOn));
        const auto ready = std::partition(paused.begin(), paused.end(), canGoOn) - paused.begin();
        hasRun = ready > 0;
        if (hasRun || !hasHope) {
            const auto next = paused.begin() + (hasRun ? DrawTurn(ready) : 0);
            Worker& worker = **next;
            paused.erase(next);
            Resume(worker);
        }
    }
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
    scheduler->unstartedCores.assign(cores.rbegin(), cores.rend());
    scheduler->atSync.clear();
    scheduler->atWindow.clear();
    while (!scheduler->unstartedCores.empty()) {
        const size_t busy = scheduler->atSync.size() + scheduler->atWindow.size();
        if (scheduler->workers.size() == busy) {
            scheduler->workers.push_back(std::make_unique<Worker>());
        }
        scheduler->workers[busy]->coroutine.Prepare(RunCores, scheduler->context);
        Resume(*scheduler->workers[busy]);
    }
    for (RunThoseAtWindows(); !scheduler->atSync.empty(); RunThoseAtWindows()) {
        CheckAllHaveArrived(scheduler->atSync, cores);
        for (const Worker* worker : scheduler->atSync) {
            ++session.phases[worker->core->index];
        }
        for (Worker* worker : std::exchange(scheduler->atSync, {})) {
            Resume(*worker);
        }
    }
}

void WaitForCores(uint32_t count)
{
    RequireCoreForEachBlock();
    if (session.launch->blockDim > 1 && !session.launch->startsTogether) {
        Fail("deadlock", "another stream may hold the cores that it waits for; call SetScheduleMode(1) in tiling");
    }
    DrainPipes();
    if (TraceEvent* event = Trace(TraceKind::kSyncAll, kAllPipes)) {
        event->elements = count;
    }
    scheduler->current->awaitedCores = count;
    swapcontext(&scheduler->current->coroutine.context, &scheduler->context);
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

void GiveWay()
{
    scheduler->current->isAtWindow = true;
    swapcontext(&scheduler->current->coroutine.context, &scheduler->context);
}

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
    EndLaunchForWindows();
    return std::move(session.result);
}

} // namespace opgen::device
