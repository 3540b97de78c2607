// The rows of each group in turn, for the AI Core and the AI CPU.

#ifndef OPGEN_GROUP_ROWS_H
#define OPGEN_GROUP_ROWS_H

#include "opgen_portable.h"

namespace opgen {

// What the input that gives the groups holds.
enum class GroupsBy { ENDS, COUNTS };

// That input is data and may hold anything, so each end is brought between the one before it and the limit.
class GroupRows {
public:
    OPGEN_INLINE explicit GroupRows(int64_t limit) : limit_(limit < 0 ? 0 : limit < MOST_ROWS ? limit : MOST_ROWS) {}

    // To the next group, given its element of that input.
    template <GroupsBy BY, typename T>
    OPGEN_INLINE void Advance(T element)
    {
        const int64_t first = BY == GroupsBy::COUNTS ? hi : 0;
        const uint64_t stated = element > 0 ? static_cast<uint64_t>(element) : 0;
        const int64_t end =
            stated < static_cast<uint64_t>(limit_ - first) ? first + static_cast<int64_t>(stated) : limit_;
        lo = hi;
        hi = end < lo ? lo : end;
    }

    int64_t lo = 0;
    int64_t hi = 0;

private:
    static constexpr int64_t MOST_ROWS = int64_t{1} << 56; // so that sums of bounds cannot overflow

    int64_t limit_;
};

} // namespace opgen

#endif // OPGEN_GROUP_ROWS_H
