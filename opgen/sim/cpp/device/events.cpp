#include "events.h"

#include "trace.h"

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

std::optional<Flag>& FlagOf(uint8_t event, int32_t id)
{
    RequireRange("the event id", id, 0, chip.eventIds - 1);
    return running->flags[event][id];
}

void RaiseFlag(uint8_t event, int32_t id)
{
    std::optional<Flag>& flag = FlagOf(event, id);
    if (flag) {
        Fail("event-misuse", "flag %d of %s is still set by %s; setting it twice can hang the core", id,
             NameOfEvent(event).c_str(), Describe(flag->setBy).c_str());
    }
    flag = Flag{running->ordering.Signal(SourceOf(event)), running->call};
    TraceFlag(TraceKind::kSetFlag, SourceOf(event), TargetOf(event), id);
}

void LowerFlag(uint8_t event, int32_t id)
{
    std::optional<Flag>& flag = FlagOf(event, id);
    if (!flag) {
        Fail("deadlock", "it waits for flag %d of %s, which nothing has set", id, NameOfEvent(event).c_str());
    }
    running->ordering.Await(TargetOf(event), flag->signal);
    flag.reset();
    TraceFlag(TraceKind::kWaitFlag, TargetOf(event), SourceOf(event), id);
}

int8_t FreeEventId(uint8_t event, bool reserve)
{
    uint8_t& reserved = running->reservedEventIds[event];
    const int id = __builtin_ctz(~static_cast<unsigned>(reserved));
    if (id >= chip.eventIds) {
        Fail("event-misuse", "all %" PRId64 " ids of %s are taken", chip.eventIds, NameOfEvent(event).c_str());
    }
    reserved |= static_cast<unsigned>(reserve) << id;
    return static_cast<int8_t>(id);
}

} // namespace

int8_t SetReservedFlag(uint8_t event)
{
    const int8_t id = FreeEventId(event, true);
    RaiseFlag(event, id);
    return id;
}

void WaitReservedFlag(uint8_t event, int8_t id)
{
    LowerFlag(event, id);
    running->reservedEventIds[event] &= ~(1U << id);
}

void OrderPipes(Pipe earlier, Pipe later)
{
    WaitReservedFlag(EventOf(earlier, later), SetReservedFlag(EventOf(earlier, later)));
}

void DrainPipes()
{
    running->ordering.OrderAll();
    Trace(TraceKind::kBarrier, kAllPipes);
}

void CheckNoFlagIsSet()
{
    for (Pipe source : kPipes) {
        for (Pipe target : kPipes) {
            for (const std::optional<Flag>& flag : running->flags[EventOf(source, target)]) {
                if (flag) {
                    FailAt(flag->setBy, "leak", "nothing waits for this flag of %s, which would break the next kernel",
                           NameOfEvent(EventOf(source, target)).c_str());
                }
            }
        }
    }
}

void SetEvent(uint8_t event, int32_t id, Site site)
{
    Enter("SetFlag", site);
    RaiseFlag(event, id);
}

void WaitEvent(uint8_t event, int32_t id, Site site)
{
    Enter("WaitFlag", site);
    LowerFlag(event, id);
}

int8_t FindEventId(uint8_t event, bool reserve, Site site)
{
    if (!Enter(reserve ? "AllocEventID" : "FetchEventID", site).pipeOpen) {
        Fail("queue-misuse", "there is no TPipe");
    }
    return FreeEventId(event, reserve);
}

void ReleaseEventId(uint8_t event, int32_t id, Site site)
{
    uint8_t& reserved = Enter("ReleaseEventID", site).reservedEventIds[event];
    RequireRange("the event id", id, 0, chip.eventIds - 1);
    if ((reserved >> id & 1U) == 0) {
        Fail("event-misuse", "id %d of %s is not allocated", id, NameOfEvent(event).c_str());
    }
    reserved &= ~(1U << id);
}

void AwaitScalarAccesses(Site site)
{
    Core& core = Enter("DataSyncBarrier", site);
    for (Pipe later : kPipes) {
        core.ordering.Order(kScalarPipe, later);
    }
}

void Barrier(Pipe pipe, Site site)
{
    Core& core = Enter("PipeBarrier", site);
    if (pipe == kAllPipes) {
        DrainPipes();
    } else {
        core.ordering.Order(pipe, pipe);
        Trace(TraceKind::kBarrier, pipe);
    }
}

} // namespace opgen::device
