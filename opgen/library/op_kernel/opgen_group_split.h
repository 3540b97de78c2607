// Reads the ends of the groups, and splits each group's tiles among the cores.

#ifndef OPGEN_GROUP_SPLIT_H
#define OPGEN_GROUP_SPLIT_H

#include "kernel_operator.h"
#include "opgen_core_split.h"
#include "opgen_group_rows.h"
#include "opgen_grouped_layout.h"

namespace opgen {
using namespace AscendC;

// Each core takes a run of a group's tiles, and the first cores one more than the rest. A group's first core is the
// one after the last that took more of the group before, so no core is ever more than one tile ahead of another.
class GroupSplit {
public:
    __aicore__ inline void Init(GM_ADDR ends, const GroupsTiling& tiling)
    {
        ends_ = ends;
        tiling_ = &tiling;
        rows_ = GroupRows(tiling.rows);
        columnTiles = (tiling.columns + tiling.tileColumns - 1) / tiling.tileColumns;
    }

    template <typename T, GroupsBy BY>
    __aicore__ inline bool NextGroup()
    {
        const uint64_t cores = tiling_->cores;
        const uint64_t core = GetBlockIdx();
        if (read_ == tiling_->groups || core >= cores) {
            return false;
        }
        group = read_++;
        GlobalTensor<T> ends;
        ends.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(ends_));
        rows_.Advance<BY>(ends.GetValue(group));
        lo = rows_.lo;
        hi = rows_.hi;

        const uint64_t tiles = (hi - lo + tiling_->tileRows - 1) / tiling_->tileRows * columnTiles;
        const CoreSplitTiling split = SplitTiles(tiles, cores);
        const uint64_t place = (core + cores - firstCore_) % cores;
        nextTile = FirstTile(split, place);
        endTile = FirstTile(split, place + 1);
        firstCore_ = (firstCore_ + tiles) % cores;
        return true;
    }

    uint64_t group = 0;
    uint64_t lo = 0;
    uint64_t hi = 0;
    uint64_t nextTile = 0; // of this core's, counted in the group with the columns fastest
    uint64_t endTile = 0;
    uint64_t columnTiles = 0;

private:
    GM_ADDR ends_ = nullptr;
    const GroupsTiling* tiling_ = nullptr;
    GroupRows rows_{0};
    uint64_t read_ = 0;
    uint64_t firstCore_ = 0;
};

} // namespace opgen

#endif // OPGEN_GROUP_SPLIT_H
