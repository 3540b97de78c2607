#include "operands.h"

#include <algorithm>
#include <cstring>

namespace opgen::device {

namespace {

Buffer& BufferOf(uint32_t number)
{
    return number == kLooseBuffer ? *running->loose : running->buffers[number - 1];
}

void CheckAgainst(const Buffer& buffer, Pipe pipe, const Operand& operand, bool writes)
{
    for (Pipe other : kPipes) {
        const uint32_t finished = running->ordering.Finished(other, pipe);
        if (const Call* call = buffer.writes[other].FindUnfinished(operand.footprint, finished)) {
            ReportHazard(other, *call, true, pipe, writes, operand.role);
        }
        if (const Call* call = writes ? buffer.reads[other].FindUnfinished(operand.footprint, finished) : nullptr) {
            ReportHazard(other, *call, false, pipe, writes, operand.role);
        }
    }
}

void CheckHazards(Pipe pipe, const Operand& operand, bool writes)
{
    const bool isLoose = operand.buffer == kLooseBuffer;
    CheckAgainst(BufferOf(operand.buffer), pipe, operand, writes);
    if (running->loose && !isLoose) {
        CheckAgainst(*running->loose, pipe, operand, writes);
    }
    for (size_t index = 0; index < (isLoose ? running->buffers.size() : running->retiredBuffers); ++index) {
        if (running->buffers[index].span.Meets(operand.footprint.Hull())) {
            CheckAgainst(running->buffers[index], pipe, operand, writes);
        }
    }
}

void RecordAccess(Pipe pipe, const Operand& operand, bool writes)
{
    Buffer& buffer = BufferOf(operand.buffer);
    (writes ? buffer.writes : buffer.reads)[pipe].Add(operand.footprint, running->ordering.Epoch(pipe), running->call);
}

} // namespace

void CheckTensor(const char* role, const Local& tensor, int64_t bytes, int64_t alignment)
{
    if (tensor.buffer == 0 || (tensor.buffer > running->buffers.size() && tensor.buffer != kLooseBuffer)) {
        Fail("queue-misuse", "%s was never given a buffer", role);
    }
    const Buffer& buffer = BufferOf(tensor.buffer);
    if (buffer.state == Buffer::kFree || buffer.state == Buffer::kRetired || buffer.generation != tensor.generation) {
        Fail("use-after-free", "%s has been freed; its buffer last changed hands in %s", role,
             Describe(buffer.lastChange).c_str());
    }
    const int64_t offset = tensor.address - buffer.span.begin;
    const int64_t limit = std::min(RoundUpToBlock(tensor.end), buffer.span.end) - buffer.span.begin;
    if (offset + bytes > limit) {
        Fail("ub-out-of-bounds",
             "%s covers bytes %" PRId64 " to %" PRId64 " of the buffer from %s, but the tensor ends at %" PRId64, role,
             offset, offset + bytes, Describe(buffer.created).c_str(), limit);
    }
    if (tensor.address % alignment != 0) {
        Fail("misaligned", "%s starts at byte %" PRId64 " of its buffer, which is not a multiple of %" PRId64, role,
             offset, alignment);
    }
}

Operand::Operand(const char* roleName, const Local& tensor, Footprint covered, int64_t alignment)
    : role(roleName), type(tensor.type), buffer(tensor.buffer), footprint(std::move(covered))
{
    CheckTensor(role, tensor, footprint.Bytes() == 0 ? 0 : footprint.Hull().end - tensor.address, alignment);
}

const uint8_t* Operand::Read() const
{
    uint8_t* data = Target();
    if (!footprint.IsContiguous()) {
        uint8_t* next = data;
        for (const Span& span : footprint) {
            std::memcpy(next, running->ub->bytes + span.begin, span.Size());
            next += span.Size();
        }
    }
    return data;
}

uint8_t* Operand::Target() const
{
    return footprint.IsContiguous() ? running->ub->bytes + footprint.Hull().begin : Scratch(footprint.Bytes());
}

void Operand::Commit(const uint8_t* data) const
{
    for (const Span& span : footprint) {
        if (data != running->ub->bytes + span.begin) {
            std::memmove(running->ub->bytes + span.begin, data, span.Size());
        }
        data += span.Size();
    }
}

uint8_t* Operand::Shadow() const
{
    uint8_t* shadow = Scratch(footprint.Bytes());
    running->ub->definedness.ReadShadow(footprint, shadow);
    return shadow;
}

void Operand::RequireDefined(const char* use) const
{
    if (!MayBeUndefined()) {
        return;
    }
    const int64_t offset = FirstNonzero(Shadow(), footprint.Bytes());
    if (offset == footprint.Bytes()) {
        return;
    }
    const Call reader = running->ub->definedness.FirstReader(footprint, offset);
    const std::string cause = reader.name == nullptr
                                  ? "nothing has written it"
                                  : "it comes from unwritten data, first read by " + Describe(reader);
    Fail("undefined-data", "%s element %" PRId64 " of %s, which is undefined: %s", use, offset / SizeOf(type), role,
         cause.c_str());
}

void Access(Pipe pipe, const Operand* dst, Operands sources)
{
    for (const Operand* source : sources) {
        if (source != nullptr) {
            CheckHazards(pipe, *source, false);
        }
    }
    if (dst != nullptr) {
        CheckHazards(pipe, *dst, true);
        RecordAccess(pipe, *dst, true);
    }
    for (const Operand* source : sources) {
        if (source != nullptr) {
            RecordAccess(pipe, *source, false);
        }
    }
}

void AccessAll(Pipe pipe, const std::vector<Operand>& targets, const std::vector<Operand>& sources)
{
    for (const auto step : {CheckHazards, RecordAccess}) {
        for (const Operand& source : sources) {
            step(pipe, source, false);
        }
        for (const Operand& target : targets) {
            step(pipe, target, true);
        }
    }
}

void ReportHazard(Pipe earlier, const Call& other, bool otherWrites, Pipe later, bool writes, const char* what)
{
    const bool compilerSyncs =
        earlier == kScalarPipe || later == kScalarPipe || (earlier == kVectorPipe && later == kVectorPipe);
    if (session.options.autoSync && compilerSyncs) {
        running->ordering.Order(earlier, later);
        return;
    }
    const std::string race = std::string(writes ? "writes " : "reads ") + what + " while " + Describe(other) +
                             " may still be " + (otherWrites ? "writing" : "reading") + " it";
    if (earlier == later) {
        Fail("missing-barrier", "%s; PipeBarrier<PIPE_%s> would order them", race.c_str(), NameOf(later));
    }
    Fail("missing-event", "%s; a queue or the event %s_%s would order them", race.c_str(), NameOf(earlier),
         NameOf(later));
}

void RequireDisjoint(const Operand& dst, const Operand& src)
{
    if (dst.footprint.Meets(src.footprint)) {
        Fail("overlap", "%s overlaps %s, which this instruction does not allow", dst.role, src.role);
    }
}

bool AnyMayBeUndefined(Operands sources)
{
    for (const Operand* source : sources) {
        if (source != nullptr && source->MayBeUndefined()) {
            return true;
        }
    }
    return false;
}

void Propagate(const Operand& dst, const uint8_t* shadow, Operands sources)
{
    // Harmless garbage sits in the last lanes, so the source to blame is the one that is undefined soonest.
    Definedness& definedness = running->ub->definedness;
    double soonest = 1;
    Call reader;
    for (const Operand* source : sources) {
        if (source != nullptr && source->MayBeUndefined()) {
            const int64_t offset = FirstNonzero(source->Shadow(), source->footprint.Bytes());
            const double fraction = static_cast<double>(offset) / static_cast<double>(source->footprint.Bytes());
            if (fraction < soonest) {
                soonest = fraction;
                reader = definedness.FirstReader(source->footprint, offset);
            }
        }
    }
    definedness.WriteShadow(dst.footprint, shadow, reader.name == nullptr ? running->call : reader);
}

} // namespace opgen::device
