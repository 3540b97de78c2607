// GetValue and SetValue on UB.
#include <cstring>

#include "operands.h"
#include "trace.h"

namespace opgen::device {

namespace {

Operand ElementOf(const Local& tensor, int64_t index, size_t traceSlot)
{
    const int64_t size = SizeOf(tensor.type);
    if (TraceEvent* event = Trace(TraceKind::kInstruction, kScalarPipe)) {
        event->elements = 1;
        event->dtype = event->sourceDtype = static_cast<uint8_t>(tensor.type);
        event->ubAddress[traceSlot] = static_cast<int32_t>(tensor.address + index * size);
    }
    return Operand("the value", tensor, Footprint(tensor.address + index * size, size), size);
}

} // namespace

void ReadLocal(void* value, const Local& tensor, int64_t index, Site site)
{
    Enter("GetValue", site);
    const Operand element = ElementOf(tensor, index, 1);
    if (session.options.timingOnly) {
        std::memset(value, 0, element.footprint.Bytes());
        return;
    }
    Access(kScalarPipe, nullptr, {&element});
    if (!session.options.paddedAllocations) {
        element.RequireDefined("reads");
    } else if (AnyMayBeUndefined({&element}) &&
               FirstNonzero(element.Shadow(), SizeOf(tensor.type)) < SizeOf(tensor.type)) {
        Warn("undefined-data", "reads bits that nothing has written, which is harmless only if they stand for padding");
    }
    std::memcpy(value, element.Read(), element.footprint.Bytes());
}

void WriteLocal(const void* value, const Local& tensor, int64_t index, Site site)
{
    Enter("SetValue", site);
    const Operand element = ElementOf(tensor, index, 0);
    if (!session.options.timingOnly) {
        Access(kScalarPipe, &element);
        element.Commit(static_cast<const uint8_t*>(value));
        element.Define();
    }
}

} // namespace opgen::device
