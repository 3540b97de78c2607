// The shapes of reductions and views, for an operator's host code.
#ifndef OPGEN_HOST_VIEWS_H
#define OPGEN_HOST_VIEWS_H

#include "../op_kernel/opgen_view_shapes.h"
#include "host_shapes.h"

namespace opcall {

// A comprehension: the lists that the items give, end to end.
template <typename T, typename ItemsOf>
auto Each(const Vector<T>& items, ItemsOf itemsOf) -> decltype(itemsOf(T()))
{
    decltype(itemsOf(T())) all;
    for (const T item : items) {
        for (const auto made : itemsOf(item)) {
            all.push_back(made);
        }
    }
    return all;
}

// The greatest value in the rounds of a loop, or else 0. A call with more than INT32_MAX is refused.
template <typename ValueInRound>
int64_t MostInRounds(int64_t count, ValueInRound valueIn)
{
    int64_t most = 0;
    for (int64_t turn = 0; turn < count && count <= INT32_MAX; ++turn) {
        const int64_t value = valueIn(turn);
        most = value > most ? value : most;
    }
    return most;
}

// Of a list that is concatenated.
template <typename ShapeOfMember>
Shape JoinedMembers(int64_t axis, int64_t count, ShapeOfMember shapeOf)
{
    Shape result = Joined(axis, shapeOf(0));
    for (int64_t member = 1; member < count; ++member) {
        result = Joined(axis, result, shapeOf(member));
    }
    return result;
}

} // namespace opcall

#endif // OPGEN_HOST_VIEWS_H
