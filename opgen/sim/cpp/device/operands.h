// An instruction's operands in UB: where they may lie, what they race with, and their data and shadows.
#pragma once

#include <initializer_list>

#include "core.h"

namespace opgen::device {

// Faults unless `bytes` from the tensor's start are live, aligned and inside it.
void CheckTensor(const char* role, const Local& tensor, int64_t bytes, int64_t alignment = kBlockBytes);

// Bytes of a tensor that have passed CheckTensor. Data goes in and out packed, in the order of the lanes.
class Operand {
public:
    Operand(const char* role, const Local& tensor, Footprint footprint, int64_t alignment = kBlockBytes);

    // Contiguous from the tensor's start.
    Operand(const char* role, const Local& tensor, int64_t bytes, int64_t alignment = kBlockBytes)
        : Operand(role, tensor, Footprint(tensor.address, bytes), alignment)
    {
    }

    const uint8_t* Read() const;
    // Where to put the data for Commit: in UB itself if the operand is contiguous.
    uint8_t* Target() const;
    void Commit(const uint8_t* data) const;

    bool MayBeUndefined() const
    {
        return running->ub->definedness.MayBeUndefined(footprint);
    }

    uint8_t* Shadow() const;
    // Faults if any of it is undefined, saying what `use` the call makes of it.
    void RequireDefined(const char* use) const;

    void Define() const
    {
        running->ub->definedness.Define(footprint);
    }

    const char* role;
    Type type;
    uint32_t buffer;
    Footprint footprint;
};

// Null entries stand for operands that the instruction lacks.
using Operands = std::initializer_list<const Operand*>;

// Faults if an unfinished instruction races with this one, and then records it.
void Access(Pipe pipe, const Operand* dst, Operands sources = {});
void AccessAll(Pipe pipe, const std::vector<Operand>& targets, const std::vector<Operand>& sources);
// Faults, or with auto-sync does what the compiler would have done.
void ReportHazard(Pipe earlier, const Call& other, bool otherWrites, Pipe later, bool writes, const char* what);
void RequireDisjoint(const Operand& dst, const Operand& src);

bool AnyMayBeUndefined(Operands sources);
// Gives dst a shadow that was computed from the sources' shadows.
void Propagate(const Operand& dst, const uint8_t* shadow, Operands sources);

} // namespace opgen::device
