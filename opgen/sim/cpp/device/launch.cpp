// Runs the cores of a launch, one after another.
#include <cstring>
#include <numeric>

#include "global_memory.h"
#include "local_memory.h"

namespace opgen::device {

Core core;
const Launch* launch = nullptr;
Result* result = nullptr;

Result Run(const Launch& request)
{
    Result outcome;
    launch = &request;
    result = &outcome;
    std::vector<uint32_t> cores = request.cores;
    if (cores.empty()) {
        cores.resize(request.blockDim);
        std::iota(cores.begin(), cores.end(), 0);
    }
    BeginGlobalMemory();
    BeginLocalMemory();
    try {
        for (const uint32_t index : cores) {
            if (index < request.blockDim) {
                core = Core();
                core.index = index;
                request.entry(request.arguments.data());
                CheckQueuesAtEnd();
                CheckFlagsAtEnd();
                CheckCacheAtEnd();
            }
        }
        if (request.cores.empty() && !IsTimingOnly()) {
            CheckOutputsAtEnd();
        }
    } catch (const Fault& fault) {
        outcome.fault = fault;
    }
    return outcome;
}

int64_t BlockIndex()
{
    return core.index;
}

int64_t BlockCount()
{
    return launch->blockDim;
}

bool TilingKeyIs(uint64_t key, Site site)
{
    core.lastSite = site;
    return key == launch->tilingKey;
}

void LoadTiling(void* target, size_t bytes, const volatile void* source, Site site)
{
    core.lastSite = site;
    const uintptr_t address = reinterpret_cast<uintptr_t>(source);
    CheckBounds(RegionOf({address, address, Type::kUint8, false, false}, false, site), address, bytes, site);
    std::memcpy(target, reinterpret_cast<const void*>(address), bytes);
}

void TrapKernel(Site site)
{
    Fail("trap", site, "the kernel stopped itself");
}

} // namespace opgen::device
