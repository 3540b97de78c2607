// The host's part of a sort: its cores and its workspace.

#ifndef OPGEN_SORT_TILER_H
#define OPGEN_SORT_TILER_H

#include "../op_kernel/opgen_sort_levels.h"
#include "opgen_launch.h"

namespace opgen {
namespace {

inline void TileSort(Launch& launch, SortTiling& sort, const View& source, const SortJob& job)
{
    constexpr uint64_t CYCLES_PER_LANE = 2;
    if (!launch.Require(source.isValid, "strides cannot describe what is sorted") || !source.HasElements()) {
        return;
    }
    const uint64_t length = static_cast<uint64_t>(opcall::Item(source.shape, job.axis));
    const uint64_t rows = static_cast<uint64_t>(opcall::ElementCount(source.shape)) / length;
    const uint64_t cores =
        launch.CoresFor(rows * CeilTo(length, SORT_GROUP) * CYCLES_PER_LANE, rows * length * job.valueBytes);
    PlanSort(sort, source, job,
             SortMeans{cores, launch.machine.ubBytes, launch.choices.buffers, launch.choices.tileElements,
                       /* areCoresApart */ false});
    if (sort.laterLevels == 0) {
        launch.Use(Min(sort.cores, sort.rows));
        return;
    }
    launch.Use(sort.cores);
    launch.StartTogether();
    const uint64_t bytes = SpareValueBytes(job.valueBytes) + (job.indexBytes > 0 ? sizeof(int32_t) : 0);
    sort.spareOffsetBytes = launch.Allocate(static_cast<int64_t>(SpareElements(sort)), bytes);
}

} // namespace
} // namespace opgen

#endif // OPGEN_SORT_TILER_H
