// Reads the shapes and addresses of a list's members, in order.

#ifndef OPGEN_MEMBER_READER_H
#define OPGEN_MEMBER_READER_H

#include "kernel_operator.h"
#include "opgen_lists.h"
#include "opgen_vector.h"

namespace opgen {
using namespace AscendC;

class MemberReader {
public:
    __aicore__ inline explicit MemberReader(GM_ADDR list)
    {
        list_.InitList(list);
    }

    // To the first member, and then to each later one. In a graph, a 0-d member has the shape [1].
    __aicore__ inline void Next()
    {
        ++read_;
        shape.resize(0);
        for (uint32_t dims = list_.RankAt(record_++); dims > 0; --dims) {
            shape.push_back(list_.DimAt(record_++));
        }
    }

    // The same, with the true rank. Tiling has set a bit for each 0-d member.
    __aicore__ inline void Next(const uint64_t* scalars)
    {
        const bool isScalar = (scalars[read_ / 64] >> read_ % 64 & 1) != 0;
        Next();
        shape.resize(isScalar ? 0 : shape.size());
    }

    // An empty member may have none.
    __aicore__ inline GM_ADDR Address() const
    {
        return list_.Address(read_ - 1);
    }

    opcall::Shape shape;

private:
    Tensors list_;
    uint32_t record_ = 1;
    uint32_t read_ = 0;
};

} // namespace opgen

#endif // OPGEN_MEMBER_READER_H
