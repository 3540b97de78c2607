#include "scalar_cache.h"

#include <cstring>

#include "global_memory.h"
#include "trace.h"

namespace opgen::device {

namespace {

constexpr int64_t kLineBytes = 64;

struct WrittenLine {
    Visitor writer;
    bool dirty;
};

PerRank<std::map<int64_t, WrittenLine>> writtenLines;
PerRank<uint32_t> cacheTime;

int64_t LineOf(int64_t address)
{
    return address / kLineBytes * kLineBytes;
}

Span ElementSpan(const Global& tensor, int64_t index)
{
    const int64_t begin = static_cast<int64_t>(tensor.address) + index * SizeOf(tensor.type);
    if (begin % SizeOf(tensor.type) != 0) {
        Fail("misaligned", "the GM address is not a multiple of the size of %s", NameOf(tensor.type));
    }
    return {begin, begin + SizeOf(tensor.type)};
}

void TraceScalarGm(const Global& tensor, const Span& span, size_t region)
{
    if (TraceEvent* event = Trace(TraceKind::kInstruction, kScalarPipe)) {
        event->gmOffset = span.begin - reinterpret_cast<intptr_t>(session.launch->regions[region].address);
        event->region = static_cast<int16_t>(region);
        event->rows = span.Size() > 0 ? 1 : 0;
        event->rowBytes = static_cast<uint32_t>(span.Size());
        event->dtype = event->sourceDtype = static_cast<uint8_t>(tensor.type);
    }
}

// Returns the time since which the cache has held the line.
uint32_t BringIn(int64_t address)
{
    const auto [line, isNew] = running->cachedLines.try_emplace(LineOf(address), (*cacheTime) + 1);
    *cacheTime += isNew ? 1 : 0;
    return line->second;
}

// Brings the line in, and faults if `used` has been written behind the cache's back since an earlier access did so.
void UseLine(size_t region, const Span& used)
{
    const uint32_t since = BringIn(used.begin);
    for (const GmAccess& write : LastGmWrites(used)) {
        if (write.cacheTime >= since && (write.pipe != kScalarPipe || write.visitor.core != running->index)) {
            Fail("missing-flush", "the scalar cache holds %s from before %s; call DataCacheCleanAndInvalid",
                 DescribeGm(region, used).c_str(), Describe(write.visitor.call).c_str());
        }
    }
}

[[noreturn]] void FailOnSharedLine(const Visitor& other)
{
    Fail("cache-line", "core %u writes the same 64-byte line of GM in %s, and a scalar write replaces a whole line",
         other.core, Describe(other.call).c_str());
}

void Evict(int64_t line)
{
    const auto written = writtenLines->find(line);
    if (written != writtenLines->end() && written->second.writer.core == running->index && written->second.dirty) {
        // Other cores see the data only from now on.
        written->second.writer.phase = session.phases[running->index];
        written->second.dirty = false;
    }
    running->cachedLines.erase(line);
}

} // namespace

void ResetScalarCaches()
{
    writtenLines->clear();
    *cacheTime = 0;
}

uint32_t CacheTime()
{
    return *cacheTime;
}

void CheckDirtyLines(const Span& span, Pipe pipe, bool writes)
{
    for (auto line = writtenLines->lower_bound(LineOf(span.begin));
         line != writtenLines->end() && line->first < span.end; ++line) {
        const Visitor& writer = line->second.writer;
        if (writer.IsConcurrent()) {
            if (writes) {
                FailOnSharedLine(writer);
            }
        } else if (line->second.dirty && (pipe != kScalarPipe || writer.core != running->index)) {
            Fail("missing-flush",
                 "what %s wrote here is still in the scalar cache of core %u; call DataCacheCleanAndInvalid",
                 Describe(writer.call).c_str(), writer.core);
        }
    }
}

void CheckCacheIsClean()
{
    for (const auto& cached : running->cachedLines) {
        const auto line = writtenLines->find(static_cast<int64_t>(cached.first));
        if (line != writtenLines->end() && line->second.dirty && line->second.writer.core == running->index) {
            FailAt(line->second.writer.call, "missing-flush",
                   "this write may never leave the scalar cache; call DataCacheCleanAndInvalid");
        }
    }
}

void ReadGlobal(void* value, const Global& tensor, int64_t index, Site site)
{
    Enter("GetValue", site);
    const Span span = ElementSpan(tensor, index);
    const size_t region = LocateGm(tensor, span, false);
    TraceScalarGm(tensor, span, region);
    if (!session.options.timingOnly && MayChange(region)) {
        std::vector<Span> unwritten;
        RecordGmRead(region, span, kScalarPipe, unwritten);
        RequireGmDefined(tensor, span, "reads");
        UseLine(region, span);
    }
    std::memcpy(value, PointerTo(span.begin), span.Size());
}

void WriteGlobal(const void* value, const Global& tensor, int64_t index, Site site)
{
    Enter("SetValue", site);
    const Span span = ElementSpan(tensor, index);
    const size_t region = LocateGm(tensor, span, true);
    TraceScalarGm(tensor, span, region);
    if (session.options.timingOnly) {
        return;
    }
    const Span line{LineOf(span.begin), LineOf(span.begin) + kLineBytes};
    UseLine(region, line);
    RecordGmWrite(region, span, kScalarPipe, GmAccess::kPlain);
    for (const GmAccess& write : LastGmWrites(line)) {
        if (write.visitor.IsConcurrent()) {
            FailOnSharedLine(write.visitor);
        }
    }
    writtenLines->insert_or_assign(line.begin, WrittenLine{Visitor::Now(), true});
    std::memcpy(PointerTo(span.begin), value, span.Size());
}

// It is traced as an access of no bytes.
void PreloadLine(const Global& tensor, int64_t offsetBytes, Site site)
{
    Enter("DataCachePreload", site);
    const int64_t address = static_cast<int64_t>(tensor.address) + offsetBytes;
    const size_t region = LocateGm(tensor, {address, address + 1}, false);
    TraceScalarGm(tensor, {address, address}, region);
    if (!session.options.timingOnly && MayChange(region)) {
        BringIn(address);
    }
}

void FlushCache(const Global& tensor, bool everyLine, Site site)
{
    Core& core = Enter("DataCacheCleanAndInvalid", site);
    Trace(TraceKind::kInstruction, kScalarPipe);
    Evict(LineOf(static_cast<int64_t>(tensor.address)));
    while (everyLine && !core.cachedLines.empty()) {
        Evict(static_cast<int64_t>(core.cachedLines.begin()->first));
    }
}

} // namespace opgen::device
