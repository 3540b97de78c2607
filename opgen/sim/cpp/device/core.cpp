#include "core.h"

#include "events.h"
#include "scalar_cache.h"

namespace opgen::device {

Session session;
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

void CheckCoreAtExit()
{
    const Core& core = *running;
    if (core.unmatchedKeyTest.name != nullptr && !core.keyMatched) {
        FailAt(core.unmatchedKeyTest, "tiling-key", "no branch of the kernel takes the tiling key %" PRIu64,
               session.launch->tilingKey);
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

void DeclareVectorOnly(bool vectorOnly)
{
    if (!running->kernelTypeIsForKey) {
        running->vectorOnly = vectorOnly;
    }
}

void DeclareVectorOnlyForKey(uint64_t key, bool vectorOnly)
{
    if (key == session.launch->tilingKey) {
        running->vectorOnly = vectorOnly;
        running->kernelTypeIsForKey = true;
    }
}

void TrapKernel(Site site)
{
    Enter("Trap", site);
    Fail("trap", "the kernel stopped itself");
}

} // namespace opgen::device
