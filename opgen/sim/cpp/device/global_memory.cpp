#include "global_memory.h"

#include <cstring>

namespace opgen::device {
namespace {

constexpr uintptr_t kCacheLineBytes = 64;

struct Touch {
    uintptr_t end;
    uint32_t core;
    Site site;
};
using Touches = std::map<uintptr_t, Touch>; // disjoint, by where they begin

Touches written;
Touches cachedWrites; // whole lines

uintptr_t BeginOf(const Region& region)
{
    return reinterpret_cast<uintptr_t>(region.address);
}

Touches::iterator FirstReaching(Touches& touches, uintptr_t address)
{
    const auto after = touches.upper_bound(address);
    return after != touches.begin() && std::prev(after)->second.end >= address ? std::prev(after) : after;
}

const Touch* ByAnotherCore(Touches& touches, uintptr_t begin, uintptr_t end)
{
    for (auto touch = FirstReaching(touches, begin); touch != touches.end() && touch->first < end; ++touch) {
        if (touch->second.core != core.index && touch->second.end > begin) {
            return &touch->second;
        }
    }
    return nullptr;
}

void Record(Touches& touches, uintptr_t begin, uintptr_t end, Site site)
{
    for (auto touch = FirstReaching(touches, begin); touch != touches.end() && touch->first <= end;) {
        if (touch->second.core == core.index) {
            begin = std::min(begin, touch->first);
            end = std::max(end, touch->second.end);
            touch = touches.erase(touch);
        } else {
            ++touch;
        }
    }
    touches.insert({begin, {end, core.index, site}});
}

uintptr_t FirstUnwritten(uintptr_t address)
{
    for (auto touch = FirstReaching(written, address); touch != written.end() && touch->first <= address; ++touch) {
        address = std::max(address, touch->second.end);
    }
    return address;
}

void* Address(const Global& tensor, int64_t index, bool writes, Site site)
{
    Issue(kScalarPipe, site);
    const Region& region = RegionOf(tensor, writes, site);
    const int64_t size = SizeOf(tensor.type);
    const uintptr_t address = tensor.address + index * size;
    CheckBounds(region, address, size, site);
    if (address % size != 0) {
        Fail("misaligned", site, "this GM address is not a multiple of ", size);
    }
    if (TraceEvent* event = Trace(TraceKind::kInstruction, kScalarPipe, writes ? "SetValue" : "GetValue", site)) {
        event->gmAddress = address;
        event->region = static_cast<int16_t>(&region - launch->regions.data());
        event->rows = 1;
        event->rowBytes = static_cast<uint32_t>(size);
    }
    UseGlobal(region, address, size, kScalarPipe, writes, site);
    return reinterpret_cast<void*>(address);
}

} // namespace

void BeginGlobalMemory()
{
    written.clear();
    cachedWrites.clear();
}

const Region& RegionOf(const Global& tensor, bool writes, Site site)
{
    const Region* best = nullptr;
    int bestScore = -1;
    for (const Region& region : launch->regions) {
        const uintptr_t offset = tensor.origin - BeginOf(region);
        const bool isReadOnly = region.role == Role::kInput || region.role == Role::kTiling;
        const int score = 2 * (offset < region.bytes) + (isReadOnly != writes);
        if (offset <= region.bytes && (score > bestScore || (score == bestScore && region.bytes > best->bytes))) {
            best = &region;
            bestScore = score;
        }
    }
    if (best == nullptr) {
        Fail("gm-out-of-bounds", site, "this GlobalTensor points into none of the kernel's tensors");
    }
    if (writes && (best->role == Role::kInput || best->role == Role::kTiling)) {
        Fail("gm-out-of-bounds", site, "this writes to ", best->name, ", which is an input");
    }
    return *best;
}

void CheckBounds(const Region& region, uintptr_t address, uint64_t bytes, Site site)
{
    const auto offset = static_cast<int64_t>(address - BeginOf(region));
    if (offset < 0 || offset + bytes > region.bytes) {
        Fail("gm-out-of-bounds", site, "this touches bytes ", offset, " to ", offset + bytes, " of ", region.name,
             ", which has ", region.bytes);
    }
}

void UseGlobal(const Region& region, uintptr_t address, uint64_t bytes, Pipe pipe, bool writes, Site site)
{
    if (IsTimingOnly() || bytes == 0) {
        return;
    }
    const uintptr_t end = address + bytes;
    if (const Touch* other = ByAnotherCore(written, address, end)) {
        Fail("core-race", site, "this ", writes ? "writes" : "reads", " bytes of ", region.name, " that core ",
             other->core, " writes at ", other->site);
    }
    if (!writes && (region.role == Role::kOutput || region.role == Role::kWorkspace) && FirstUnwritten(address) < end) {
        Fail("unwritten-data", site, "this reads bytes of ", region.name, " that nothing has written");
    }
    Order(core.gmAccesses, "GM", address, end, pipe, writes, site);
    if (writes) {
        if (const Touch* other = ByAnotherCore(cachedWrites, address, end)) {
            Fail("core-race", site, "core ", other->core, " writes back this cache line of ", region.name, " after ",
                 other->site);
        }
        Record(written, address, end, site);
    }
}

void ReadGlobal(void* value, const Global& tensor, int64_t index, Site site)
{
    std::memcpy(value, Address(tensor, index, false, site), SizeOf(tensor.type));
}

void WriteGlobal(const void* value, const Global& tensor, int64_t index, Site site)
{
    void* address = Address(tensor, index, true, site);
    std::memcpy(address, value, SizeOf(tensor.type));
    const uintptr_t line = reinterpret_cast<uintptr_t>(address) / kCacheLineBytes * kCacheLineBytes;
    if (const Touch* other = ByAnotherCore(written, line, line + kCacheLineBytes)) {
        Fail("core-race", site, "core ", other->core, " writes in the same cache line at ", other->site);
    }
    Record(cachedWrites, line, line + kCacheLineBytes, site);
    core.dirtyLines.insert({line, site});
}

void FlushCache(const Global& tensor, bool everyLine, Site site)
{
    core.lastSite = site;
    if (everyLine) {
        core.dirtyLines.clear();
    } else {
        core.dirtyLines.erase(tensor.address / kCacheLineBytes * kCacheLineBytes);
    }
}

void CheckCacheAtEnd()
{
    for (const auto& [line, site] : core.dirtyLines) {
        Fail("missing-flush", site, "this write stays in the scalar cache; DataCacheCleanAndInvalid must follow it");
    }
}

void CheckOutputsAtEnd()
{
    for (const Region& region : launch->regions) {
        const uint64_t offset = FirstUnwritten(BeginOf(region)) - BeginOf(region);
        if (region.role == Role::kOutput && offset < region.bytes) {
            const auto near = FirstReaching(written, BeginOf(region) + offset);
            const Site site = near == written.end() ? core.lastSite : near->second.site;
            throw Fault{
                "unwritten-output",
                "nothing writes byte " + Text(offset) + " of " + region.name + ", which has " + Text(region.bytes),
                site.file, site.line, -1};
        }
    }
}

} // namespace opgen::device
