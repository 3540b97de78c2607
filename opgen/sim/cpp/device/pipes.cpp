// Happens-before between the pipes of a core. Only events and barriers order two accesses.
#include <algorithm>

#include "core.h"

namespace opgen::device {
namespace {

Pipe SourceOf(uint8_t event)
{
    return static_cast<Pipe>(event / 8);
}

Pipe TargetOf(uint8_t event)
{
    return static_cast<Pipe>(event % 8);
}

std::string NameOfEvent(uint8_t event)
{
    return std::string(NameOf(SourceOf(event))) + "_" + NameOf(TargetOf(event));
}

void Learn(Clock& known, const Clock& news)
{
    for (size_t pipe = 0; pipe < kPipeCount; ++pipe) {
        known[pipe] = std::max(known[pipe], news[pipe]);
    }
}

void TraceFlag(TraceKind kind, Pipe pipe, Pipe other, int32_t id, Site site)
{
    if (TraceEvent* traced = Trace(kind, pipe, kind == TraceKind::kSetFlag ? "SetFlag" : "WaitFlag", site)) {
        traced->otherPipe = other;
        traced->eventId = static_cast<uint8_t>(id);
    }
}

bool IsOrdered(const Access& earlier, Pipe pipe)
{
    const bool scalar = earlier.pipe == kScalarPipe || pipe == kScalarPipe;
    if (scalar && earlier.pipe == pipe) {
        return true;
    }
    const bool automatic = launch->options.autoSync && (scalar || (earlier.pipe == kVectorPipe && pipe == kVectorPipe));
    return automatic || core.finished[pipe][earlier.pipe] >= earlier.number;
}

} // namespace

void Issue(Pipe pipe, Site site)
{
    core.lastSite = site;
    ++core.issued[pipe];
}

Clock Signal(uint8_t event, int32_t id, Site site)
{
    const Pipe source = SourceOf(event);
    TraceFlag(TraceKind::kSetFlag, source, TargetOf(event), id, site);
    Clock clock = core.finished[source];
    clock[source] = core.issued[source];
    return clock;
}

void Await(uint8_t event, int32_t id, const Clock& clock, Site site)
{
    const Pipe target = TargetOf(event);
    TraceFlag(TraceKind::kWaitFlag, target, SourceOf(event), id, site);
    // The scalar unit issues every instruction, so what it has waited for precedes them all.
    for (size_t pipe = 0; pipe < kPipeCount; ++pipe) {
        if (pipe == target || target == kScalarPipe) {
            Learn(core.finished[pipe], clock);
        }
    }
}

void SetEvent(uint8_t event, int32_t id, Site site)
{
    core.lastSite = site;
    if (id < 0 || id >= chip.eventIds) {
        Fail("event-misuse", site, "event id ", id, " is not below ", chip.eventIds);
    }
    const auto [flag, isNew] = core.flags.insert({{event, id}, {Signal(event, id, site), site}});
    if (!isNew) {
        Fail("event-misuse", site, NameOfEvent(event), " flag ", id, " is still set, from ", flag->second.site);
    }
}

void WaitEvent(uint8_t event, int32_t id, Site site)
{
    core.lastSite = site;
    const auto flag = core.flags.find({event, id});
    if (flag == core.flags.end()) {
        Fail("deadlock", site, "nothing has set ", NameOfEvent(event), " flag ", id);
    }
    Await(event, id, flag->second.clock, site);
    core.flags.erase(flag);
}

int8_t FindEventId(uint8_t event, bool reserve, Site site)
{
    for (int8_t id = 0; id < chip.eventIds; ++id) {
        if (core.reservedIds.count({event, id}) == 0) {
            if (reserve) {
                core.reservedIds.insert({event, id});
            }
            return id;
        }
    }
    Fail("event-misuse", site, "every ", NameOfEvent(event), " event id is taken");
}

void ReleaseEventId(uint8_t event, int32_t id, Site site)
{
    if (core.reservedIds.erase({event, id}) == 0) {
        Fail("event-misuse", site, NameOfEvent(event), " event id ", id, " was not allocated");
    }
}

void Barrier(Pipe pipe, Site site)
{
    core.lastSite = site;
    Trace(TraceKind::kBarrier, pipe, "PipeBarrier", site);
    if (pipe == kAllPipes) {
        core.finished.fill(core.issued);
    } else {
        core.finished[pipe][pipe] = core.issued[pipe];
    }
}

void Order(std::vector<Access>& log, const char* memory, int64_t begin, int64_t end, Pipe pipe, bool writes, Site site)
{
    const uint64_t number = core.issued[pipe];
    size_t kept = 0;
    for (const Access& earlier : log) {
        const bool isSameInstruction = earlier.pipe == pipe && earlier.number == number;
        if (earlier.begin < end && begin < earlier.end && (writes || earlier.writes) && !isSameInstruction &&
            !IsOrdered(earlier, pipe)) {
            const std::string remedy = earlier.pipe == pipe ? std::string("PipeBarrier<PIPE_") + NameOf(pipe) + ">"
                                                            : NameOfEvent(earlier.pipe * 8 + pipe) + " event";
            Fail(earlier.pipe == pipe ? "missing-barrier" : "missing-event", site, "this ",
                 writes ? "writes " : "reads ", memory, " that ", earlier.site, earlier.writes ? " writes" : " reads",
                 ", with no ", remedy, " between them");
        }
        // Whatever would race with a superseded access races with this one too.
        const bool isSuperseded =
            begin <= earlier.begin && earlier.end <= end && (writes || (!earlier.writes && earlier.pipe == pipe));
        const bool isSettled = std::all_of(core.finished.begin(), core.finished.end(),
                                           [&](const Clock& clock) { return clock[earlier.pipe] >= earlier.number; });
        if (!isSuperseded && !isSettled) {
            log[kept++] = earlier;
        }
    }
    log.erase(log.begin() + kept, log.end());
    log.push_back({begin, end, pipe, number, writes, site});
}

void CheckFlagsAtEnd()
{
    for (const auto& [key, flag] : core.flags) {
        Fail("event-misuse", flag.site, "nothing waits for ", NameOfEvent(key.first), " flag ", key.second,
             ", which would break the next kernel");
    }
}

} // namespace opgen::device
