// Lays the members of a list end to end, as the kernel's MemberCursor does.

#ifndef OPGEN_MEMBER_MARKS_H
#define OPGEN_MEMBER_MARKS_H

#include "host_lists.h"
#include "opgen_ub_plan.h"

namespace opgen {
// Private to each operator's tiling, since several operators may be linked together, each with its own copy.
namespace {

// Sets the marks, from the other fields. Returns where the last member ends.
inline uint64_t MarkMembers(const opcall::Shapes& shapes, MembersTiling& tiling)
{
    const uint64_t perMark = CeilDiv(shapes.size(), sizeof(tiling.markRecords) / sizeof(uint32_t));
    tiling.membersPerMark = static_cast<uint32_t>(perMark);
    tiling.marks = static_cast<uint32_t>(CeilDiv(shapes.size(), perMark));
    uint64_t position = 0;
    uint64_t record = 1;
    uint32_t scalars = 0;
    for (size_t member = 0; member < shapes.size(); ++member) {
        if (member % perMark == 0) {
            tiling.markPositions[member / perMark] = position;
            tiling.markRecords[member / perMark] = static_cast<uint32_t>(record);
            tiling.markScalars[member / perMark] = scalars;
        }
        if (shapes[member].empty() && scalars++ == 0) {
            tiling.firstScalarRecord = static_cast<uint32_t>(record);
        }
        const uint64_t size = opcall::ElementCount(shapes[member]) * tiling.factor / tiling.divisor;
        position += tiling.granule == 0 ? size : CeilTo(Max(size, 1), tiling.granule);
        record += 1 + shapes[member].size();
    }
    return position;
}

} // namespace
} // namespace opgen

#endif // OPGEN_MEMBER_MARKS_H
