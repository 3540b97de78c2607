// Reads the bounds of the groups, one group after another.
#ifndef OPGEN_AICPU_GROUPS_H
#define OPGEN_AICPU_GROUPS_H

#include "../op_kernel/opgen_group_rows.h"

namespace aicpu {
namespace opgen {

using ::opgen::GroupsBy;

template <typename T, GroupsBy BY>
class GroupReader : public ::opgen::GroupRows {
public:
    // The source is anything with a Tensor's methods.
    template <typename Source>
    GroupReader(const Source* source, int64_t limit)
        : GroupRows(limit),
          elements_(static_cast<const T*>(source->GetData())),
          groups_(elements_ == nullptr ? 0 : source->NumElements())
    {
    }

    // After the last group come empty ones.
    void Next()
    {
        Advance<BY>(read_ < groups_ ? elements_[read_++] : T{0});
    }

private:
    const T* elements_;
    int64_t groups_;
    int64_t read_ = 0;
};

} // namespace opgen
} // namespace aicpu

#endif // OPGEN_AICPU_GROUPS_H
