#include "core.h"

#include <algorithm>

#include "events.h"
#include "scalar_cache.h"

namespace opgen::device {

Session session;
uint32_t runningRank = 0;
Core* running = nullptr;

namespace {

constexpr int64_t kScratchBytes = 64 * kMaxUbBytes;
alignas(64) uint8_t scratchArena[kScratchBytes];
int64_t scratchUsed = 0;

} // namespace

Core& Enter(const char* name, Site site)
{
    running->call = {name, site};
    scratchUsed = 0;
    return *running;
}

uint8_t* ScratchBytes(int64_t bytes)
{
    uint8_t* start = scratchArena + scratchUsed;
    scratchUsed += RoundUpToBlock(bytes);
    if (scratchUsed > kScratchBytes) {
        Fail("bad-argument", "it covers many times the whole UB");
    }
    return start;
}

void RequireCoreForEachBlock()
{
    if (session.launch->blockDim > chip.vectorCores) {
        Fail("deadlock", "the launch has %u blocks but %s has %" PRId64 " cores, so some cannot start",
             session.launch->blockDim, chip.name.c_str(), chip.vectorCores);
    }
}

void CheckCoreAtExit()
{
    const Core& core = *running;
    if (core.unmatchedKeyTest.name != nullptr && !core.keyMatched) {
        FailAt(core.unmatchedKeyTest, "tiling-key", "no branch of the kernel takes the tiling key %" PRIu64,
               session.launch->tilingKey);
    }
    const std::vector<Region>& regions = session.launch->regions;
    if (core.kernelType == KERNEL_TYPE_MIX_AIV_1_0 &&
        std::none_of(regions.begin(), regions.end(),
                     [](const Region& each) { return each.role == Role::kWorkspace; })) {
        FailAt(core.kernelTypeDeclaration, "bad-argument",
               "a kernel of a MIX type needs a workspace that is not empty");
    }
    CheckNoFlagIsSet();
    CheckCacheIsClean();
    if (core.atomic) {
        FailAt(core.atomic->setBy, "leak",
               "the kernel ends without SetAtomicNone, so the next one's stores are atomic");
    }
    if (core.mask.counting) {
        FailAt(core.mask.countingSince, "leak", "the kernel ends with the mask in counter mode; call SetMaskNorm");
    }
}

int64_t BlockIndex()
{
    return running->index;
}

int64_t BlockCount()
{
    return session.launch->blockDim;
}

uint64_t TilingKey()
{
    return session.launch->tilingKey;
}

bool TilingKeyIs(uint64_t key, Site site)
{
    Core& core = Enter("TILING_KEY_IS", site);
    if (key == session.launch->tilingKey) {
        core.keyMatched = true;
        return true;
    }
    core.unmatchedKeyTest = core.call;
    return false;
}

void DeclareKernelType(KernelMetaType type, Site site)
{
    if (type == KERNEL_TYPE_AIC_ONLY || (type >= KERNEL_TYPE_MIX_AIC_1_0 && type <= KERNEL_TYPE_MIX_AIC_1_2)) {
        Enter("KERNEL_TASK_TYPE", site);
        Fail("unsupported", "this type starts cube cores, which the simulator does not model");
    }
    if (!running->kernelTypeIsForKey) {
        running->kernelType = type;
        running->kernelTypeDeclaration = {"KERNEL_TASK_TYPE", site};
    }
}

void DeclareKernelTypeForKey(uint64_t key, KernelMetaType type, Site site)
{
    if (key == session.launch->tilingKey) {
        DeclareKernelType(type, site);
        running->kernelTypeIsForKey = true;
    }
}

Site LastSite()
{
    return running->call.site;
}

void TrapKernel(Site site)
{
    Enter("Trap", site);
    Fail("trap", "the kernel stopped itself");
}

} // namespace opgen::device
