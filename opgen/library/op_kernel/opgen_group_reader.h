// Reads the bounds of the groups from GM, one group after another.

#ifndef OPGEN_GROUP_READER_H
#define OPGEN_GROUP_READER_H

#include "kernel_operator.h"
#include "opgen_group_rows.h"

namespace opgen {
using namespace AscendC;

template <typename T, GroupsBy BY>
class GroupReader : public GroupRows {
public:
    __aicore__ inline GroupReader(GM_ADDR address, int64_t groups, int64_t limit) : GroupRows(limit), groups_(groups)
    {
        elements_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address));
    }

    // After the last group come empty ones.
    __aicore__ inline void Next()
    {
        Advance<BY>(read_ < groups_ ? elements_.GetValue(read_++) : T{0});
    }

private:
    GlobalTensor<T> elements_;
    int64_t groups_;
    int64_t read_ = 0;
};

} // namespace opgen

#endif // OPGEN_GROUP_READER_H
