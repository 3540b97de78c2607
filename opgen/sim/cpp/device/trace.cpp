#include "trace.h"

namespace opgen::device {

namespace {

PerRank<std::map<const char*, uint16_t>> traceNameIndices;

uint16_t Intern(const char* name)
{
    std::vector<std::string>& names = session.result.traceNames;
    const auto [entry, isNew] = traceNameIndices->try_emplace(name, static_cast<uint16_t>(names.size()));
    if (isNew) {
        names.emplace_back(name);
    }
    return entry->second;
}

} // namespace

TraceEvent* Trace(TraceKind kind, Pipe pipe)
{
    if (!session.options.trace) {
        return nullptr;
    }
    TraceEvent& event = session.result.trace.emplace_back();
    event.kind = kind;
    event.pipe = pipe;
    event.core = running->index;
    event.name = Intern(running->call.name);
    event.file = Intern(running->call.site.file);
    event.line = running->call.site.line;
    event.region = -1;
    event.ubAddress[0] = event.ubAddress[1] = event.ubAddress[2] = -1;
    return &event;
}

void TraceOperand(TraceEvent& event, size_t slot, const Local* tensor, Strides strides)
{
    if (tensor != nullptr) {
        event.ubAddress[slot] = static_cast<int32_t>(tensor->address);
        event.blockStride[slot] = static_cast<uint32_t>(strides.block);
        event.repeatStride[slot] = static_cast<uint32_t>(strides.repeat);
    }
}

void TraceVector(int64_t repeats, int64_t elements, const Lanes& lanes, const Local& dst, const Local* src0,
                 const Local* src1)
{
    if (TraceEvent* event = Trace(TraceKind::kInstruction, kVectorPipe)) {
        event->repeats = static_cast<uint32_t>(repeats);
        event->elements = static_cast<uint32_t>(elements);
        event->dtype = static_cast<uint8_t>(dst.type);
        event->sourceDtype = static_cast<uint8_t>(src0 == nullptr ? dst.type : src0->type);
        TraceOperand(*event, 0, &dst, lanes.dst);
        TraceOperand(*event, 1, src0, lanes.src0);
        TraceOperand(*event, 2, src1, lanes.src1);
    }
}

void TraceFlag(TraceKind kind, Pipe pipe, Pipe otherPipe, int32_t id)
{
    if (TraceEvent* traced = Trace(kind, pipe)) {
        traced->otherPipe = otherPipe;
        traced->eventId = static_cast<uint8_t>(id);
    }
}

void ClearTraceNames()
{
    traceNameIndices->clear();
}

} // namespace opgen::device
