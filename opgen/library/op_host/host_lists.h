// The shapes of tensor lists, and where their members stand in a context.
#ifndef OPGEN_HOST_LISTS_H
#define OPGEN_HOST_LISTS_H

#include "host_shapes.h"

namespace opcall {

using Shapes = std::vector<Shape>;

constexpr int64_t kMostMembers = 4096;

inline bool IsListLength(int64_t members)
{
    return members >= 1 && members <= kMostMembers;
}

inline int64_t ElementCount(const Shapes& shapes)
{
    int64_t count = 0;
    for (const Shape& shape : shapes) {
        count += ElementCount(shape);
    }
    return count;
}

template <typename SizeOfMember>
int64_t SumOverMembers(int64_t count, SizeOfMember sizeOf)
{
    uint64_t sum = 0;
    for (int64_t member = 0; member < count; ++member) {
        sum += static_cast<uint64_t>(sizeOf(member));
    }
    return static_cast<int64_t>(sum);
}

template <typename Condition>
bool HoldsForMembers(int64_t count, Condition holds)
{
    for (int64_t member = 0; member < count; ++member) {
        if (!holds(member)) {
            return false;
        }
    }
    return true;
}

inline bool AnyNegative(const Shapes& shapes)
{
    for (const Shape& shape : shapes) {
        if (AnyNegative(shape)) {
            return true;
        }
    }
    return false;
}

// A context counts each member as a tensor of its own. This is the length that all of its lists then have.
inline size_t MembersAmong(size_t tensors, size_t singleTensors, size_t lists)
{
    return tensors > singleTensors ? (tensors - singleTensors) / lists : 0;
}

// From a gert::TilingContext or a gert::InferShapeContext.
template <typename Context>
Shapes InputShapes(const Context* context, size_t position)
{
    Shapes shapes;
    while (const auto* shape = context->GetDynamicInputShape(position, shapes.size())) {
        shapes.push_back(DimsOf(*shape));
    }
    return shapes;
}

// CANN cannot launch an AI CPU kernel with more than some 500 inputs. So longer lists are first copied into a few
// bundles, in launches of their own.
constexpr size_t kMostAiCpuInputs = 256;

// A bundle has one of these for each member, followed by its elements.
struct BundleRecord {
    int64_t rank;
    int64_t dims[kMaxRank];
    int64_t elementsBytes;
};

// Of a record and its elements. Every record starts on a multiple of the widest element.
inline int64_t BundledBytes(int64_t elementsBytes)
{
    constexpr int64_t kWidest = 16;
    static_assert(sizeof(BundleRecord) % kWidest == 0, "the elements that follow a record must be aligned");
    return static_cast<int64_t>(sizeof(BundleRecord)) + (elementsBytes + kWidest - 1) / kWidest * kWidest;
}

} // namespace opcall

#endif // OPGEN_HOST_LISTS_H
