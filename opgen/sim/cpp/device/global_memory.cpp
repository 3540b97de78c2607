#include "global_memory.h"

#include <cstring>
#include <tuple>
#include <unordered_map>

#include "events.h"
#include "operands.h"
#include "range_map.h"
#include "scalar_cache.h"
#include "windows.h"

namespace opgen::device {

namespace {

PerRank<RangeMap<GmAccess>> gmWrites;
PerRank<RangeMap<GmAccess>> gmLoads;
PerRank<RangeMap<GmAccess>> gmScalarReads;
PerRank<std::vector<bool>> regionMayChange;
PerRank<std::unordered_map<int64_t, std::vector<size_t>>> nearestRegions;

const Region& RegionAt(size_t index)
{
    return session.launch->regions[index];
}

bool IsWritable(const Region& region)
{
    return region.role != Role::kInput && region.role != Role::kTiling && region.role != Role::kList;
}

bool StartsUndefined(const Region& region)
{
    return region.role == Role::kOutput || region.role == Role::kWorkspace;
}

// 0 inside the region and at its end, where a core with nothing to do may point.
int64_t DistanceTo(const Region& region, int64_t address)
{
    return std::max({SpanOf(region).begin - address, address - SpanOf(region).end, int64_t{0}});
}

// Lists make thousands of regions, so the search is made once for each address that a GlobalTensor starts from.
const std::vector<size_t>& RegionsNearest(int64_t origin)
{
    const auto [entry, isNew] = nearestRegions->try_emplace(origin);
    int64_t least = INT64_MAX;
    for (size_t index = 0; isNew && index < session.launch->regions.size(); ++index) {
        const int64_t distance = DistanceTo(RegionAt(index), origin);
        if (distance < least) {
            least = distance;
            entry->second.clear();
        }
        if (distance == least) {
            entry->second.push_back(index);
        }
    }
    return entry->second;
}

void AppendUnwritten(const Span& span, std::vector<Span>& unwritten)
{
    int64_t next = span.begin;
    gmWrites->ForEach(span, [&](const Span& part, const GmAccess&) {
        if (part.begin > next) {
            unwritten.push_back({next, part.begin});
        }
        next = part.end;
    });
    if (next < span.end) {
        unwritten.push_back({next, span.end});
    }
}

void CheckGmRace(size_t region, const Span& part, const GmAccess& earlier, bool earlierWrites, Pipe pipe, bool writes)
{
    const Visitor& other = earlier.visitor;
    if (other.IsConcurrent()) {
        Fail("core-race", "%s %s, which core %u %s in %s, with no SyncAll between them", writes ? "writes" : "reads",
             DescribeGm(region, part).c_str(), other.core, earlierWrites ? "writes" : "reads",
             Describe(other.call).c_str());
    }
    if (other.core == running->index && earlier.epoch > running->ordering.Finished(earlier.pipe, pipe)) {
        ReportHazard(earlier.pipe, other.call, earlierWrites, pipe, writes, DescribeGm(region, part).c_str());
    }
}

// Cores take turns, so an access of another core that is still concurrent will race with all that this one would.
void RecordUnlessConcurrent(RangeMap<GmAccess>& accesses, const Span& span, Pipe pipe, GmAccess::Kind kind)
{
    std::vector<std::pair<Span, GmAccess>> concurrent;
    accesses.ForEach(span, [&](const Span& part, const GmAccess& access) {
        if (access.visitor.IsConcurrent()) {
            concurrent.emplace_back(part, access);
        }
    });
    accesses.Assign(span, {Visitor::Now(), pipe, running->ordering.Epoch(pipe), CacheTime(), kind});
    for (const auto& [part, access] : concurrent) {
        accesses.Assign(part, access);
    }
}

} // namespace

void ResetGlobalMemory()
{
    gmWrites->Clear();
    gmLoads->Clear();
    gmScalarReads->Clear();
    regionMayChange->clear();
    nearestRegions->clear();
    const std::vector<Region>& regions = session.launch->regions;
    for (const Region& region : regions) {
        regionMayChange->push_back(std::any_of(regions.begin(), regions.end(), [&](const Region& other) {
            return IsWritable(other) && SpanOf(other).Meets(SpanOf(region));
        }));
    }
}

bool MayChange(size_t region)
{
    return (*regionMayChange)[region];
}

std::string DescribeGm(size_t region, const Span& span)
{
    const int64_t base = SpanOf(RegionAt(region)).begin;
    return "bytes " + std::to_string(span.begin - base) + " to " + std::to_string(span.end - base) + " of " +
           RegionAt(region).name;
}

size_t LocateGm(const Global& tensor, const Span& span, bool writes, int64_t slack)
{
    const std::vector<Region>& regions = session.launch->regions;
    const auto origin = static_cast<int64_t>(tensor.origin);
    if (origin == 0 || regions.empty()) {
        Fail("gm-out-of-bounds", "the GlobalTensor has had no SetGlobalBuffer, or was given a null pointer");
    }
    // Where regions overlap, the best is one that holds the span, and then one whose role suits the access.
    const auto holds = [&](const Region& region) {
        return span.begin >= SpanOf(region).begin && span.end <= SpanOf(region).end + slack;
    };
    const auto rank = [&](const Region& region) {
        return std::tuple(!holds(region), writes ? !IsWritable(region) : StartsUndefined(region));
    };
    const std::vector<size_t>& nearest = RegionsNearest(origin);
    const size_t index = *std::min_element(nearest.begin(), nearest.end(), [&](size_t left, size_t right) {
        return rank(regions[left]) < rank(regions[right]);
    });
    const Region* best = &regions[index];
    if (!holds(*best)) {
        Fail("gm-out-of-bounds", "%s %s, which has %" PRIu64 " bytes", writes ? "writes" : "reads",
             DescribeGm(index, span).c_str(), best->bytes);
    }
    if (writes && !IsWritable(*best)) {
        Fail("input-overwritten", "writes %s, which is not an output", DescribeGm(index, span).c_str());
    }
    return index;
}

void RecordGmRead(size_t region, const Span& span, Pipe pipe, std::vector<Span>& unwritten)
{
    if (!MayChange(region)) {
        return;
    }
    if (RegionAt(region).role == Role::kWindow) {
        return RecordWindowRead(region, span, pipe, unwritten);
    }
    CheckDirtyLines(span, pipe, false);
    gmWrites->ForEach(
        span, [&](const Span& part, const GmAccess& write) { CheckGmRace(region, part, write, true, pipe, false); });
    if (StartsUndefined(RegionAt(region))) {
        AppendUnwritten(span, unwritten);
    }
    RecordUnlessConcurrent(pipe == kScalarPipe ? *gmScalarReads : *gmLoads, span, pipe, GmAccess::kPlain);
}

void RecordGmWrite(size_t region, const Span& span, Pipe pipe, GmAccess::Kind kind)
{
    if (RegionAt(region).role == Role::kWindow) {
        return RecordWindowWrite(region, span, pipe);
    }
    gmWrites->ForEach(span, [&](const Span& part, const GmAccess& write) {
        if (kind == GmAccess::kPlain || kind != write.kind) {
            CheckGmRace(region, part, write, true, pipe, true);
        }
    });
    for (const RangeMap<GmAccess>* reads : {&*gmLoads, &*gmScalarReads}) {
        reads->ForEach(
            span, [&](const Span& part, const GmAccess& read) { CheckGmRace(region, part, read, false, pipe, true); });
    }
    CheckDirtyLines(span, pipe, true);
    RecordUnlessConcurrent(*gmWrites, span, pipe, kind);
}

void RequireGmDefined(const Global& tensor, const Span& span, const char* use)
{
    const size_t region = LocateGm(tensor, span, false);
    std::vector<Span> unwritten;
    if (StartsUndefined(RegionAt(region))) {
        AppendUnwritten(span, unwritten);
    }
    if (!unwritten.empty()) {
        Fail("undefined-data", "%s %s, which nothing has written", use, DescribeGm(region, unwritten.front()).c_str());
    }
}

std::vector<GmAccess> LastGmWrites(const Span& span)
{
    std::vector<GmAccess> writes;
    gmWrites->ForEach(span, [&](const Span&, const GmAccess& write) { writes.push_back(write); });
    return writes;
}

void CheckOutputsAreWritten()
{
    for (size_t index = 0; index < session.launch->regions.size(); ++index) {
        const Span span = SpanOf(RegionAt(index));
        std::vector<Span> gaps;
        if (RegionAt(index).role == Role::kOutput) {
            AppendUnwritten(span, gaps);
        }
        if (gaps.empty()) {
            continue;
        }
        // The store beside the gap is the likeliest to have fallen short.
        const std::vector<GmAccess> beside =
            LastGmWrites({std::max(gaps[0].begin - 1, span.begin), std::min(gaps[0].end + 1, span.end)});
        FailAt({nullptr, beside.empty() ? session.lastSite : beside[0].visitor.call.site}, "output-unwritten",
               "no core writes %s, which has %" PRId64 " bytes", DescribeGm(index, gaps[0]).c_str(), span.Size());
    }
}

void LoadTiling(void* target, size_t bytes, const volatile void* source, Site site)
{
    // CANN's macros copy through the start of UB, on the load pipe, and only then wait for every pipe.
    if (!running->buffers.empty()) {
        Local start{0, 0, 0, 0, Type::kUint8};
        PlaceTensor(start, 0, RoundUpToBlock(static_cast<int64_t>(bytes)), site);
        Enter("GET_TILING_DATA", site);
        const Operand passage("the start of UB", start, start.end);
        Access(kLoadPipe, &passage);
        running->ub->definedness.Undefine(passage.footprint.Hull());
        DrainPipes();
    }
    Enter("GET_TILING_DATA", site);
    const auto address = reinterpret_cast<int64_t>(source);
    const Global tiling{static_cast<uintptr_t>(address), static_cast<uintptr_t>(address), Type::kUint8, false, false};
    LocateGm(tiling, {address, address + static_cast<int64_t>(bytes)}, false);
    std::memcpy(target, PointerTo(address), bytes);
}

uint8_t* UserWorkspace()
{
    for (const Region& region : session.launch->regions) {
        if (region.role == Role::kWorkspace) {
            return PointerTo(SpanOf(region).begin + chip.systemWorkspace);
        }
    }
    return nullptr;
}

} // namespace opgen::device
