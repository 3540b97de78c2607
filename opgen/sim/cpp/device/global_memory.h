// GM: which region an access belongs to, and who else has touched its bytes.
#pragma once

#include "core.h"

namespace opgen::device {

inline uint8_t* PointerTo(int64_t address)
{
    return reinterpret_cast<uint8_t*>(address);
}

inline Span SpanOf(const Region& region)
{
    const auto begin = reinterpret_cast<int64_t>(region.address);
    return {begin, begin + static_cast<int64_t>(region.bytes)};
}

// A core's place in the launch, which tells whether a SyncAll separates it from what another core does.
struct Visitor {
    uint32_t core;
    uint32_t phase;
    Call call;

    static Visitor Now()
    {
        return {running->index, session.phases[running->index], running->call};
    }

    // Whether this is another core, with no SyncAll between its access and the running core's.
    bool IsConcurrent() const
    {
        return core != running->index && (session.phases[core] <= phase || session.phases[running->index] <= phase);
    }
};

struct GmAccess {
    Visitor visitor;
    Pipe pipe;
    uint32_t epoch;
    uint32_t cacheTime; // of the scalar caches, when it happened
    // Writes of the same kind, other than kPlain, give the same result in any order.
    enum Kind : uint8_t { kPlain, kAtomic, kZeroFill } kind;

    bool operator==(const GmAccess& other) const
    {
        return visitor.core == other.visitor.core && visitor.phase == other.visitor.phase &&
               visitor.call.site.line == other.visitor.call.site.line && pipe == other.pipe && epoch == other.epoch &&
               cacheTime == other.cacheTime && kind == other.kind;
    }
};

void ResetGlobalMemory();

// The index of the region that the kernel means and that holds the span, or a fault. The span may run `slack` bytes
// past the region's end.
size_t LocateGm(const Global& tensor, const Span& span, bool writes, int64_t slack = 0);

// Checks and records a read, and appends the parts that nothing has written to `unwritten`.
void RecordGmRead(size_t region, const Span& span, Pipe pipe, std::vector<Span>& unwritten);
void RecordGmWrite(size_t region, const Span& span, Pipe pipe, GmAccess::Kind kind);
// Faults unless the span holds defined data. `use` says what the call does with it.
void RequireGmDefined(const Global& tensor, const Span& span, const char* use);
// The last write of each written part of the span.
std::vector<GmAccess> LastGmWrites(const Span& span);
bool MayChange(size_t region);
void CheckOutputsAreWritten();

// "bytes 0 to 32 of y"
std::string DescribeGm(size_t region, const Span& span);

} // namespace opgen::device
