// What can be said of numbers and shapes while a graph leaves some dims unknown. The functions are named after those of
// opcall. Whatever one states of its result holds for every valid call that the graph can make.
#ifndef OPGEN_GRAPH_DIMS_H
#define OPGEN_GRAPH_DIMS_H

#include <initializer_list>

#include "host_shapes.h"

namespace opgraph {

constexpr int64_t kUnbounded = -1;

// An integer or a bool. Unless it is opaque, it is `factor` times some of the unknown dims of the inputs.
struct Dim {
    Dim() = default;
    Dim(int64_t value) : isOpaque(false), factor(value), most(value < 0 ? kUnbounded : value) {}

    bool IsKnown() const
    {
        return !isOpaque && symbols == 0;
    }

    bool Is(const Dim& other) const
    {
        return !isOpaque && !other.isOpaque && factor == other.factor && symbols == other.symbols;
    }

    int64_t Value() const
    {
        return factor;
    }

    bool isOpaque = true;
    int64_t factor = 0;        // positive, if there are symbols
    uint64_t symbols = 0;      // a bit for each of those dims
    int64_t most = kUnbounded; // if there is a bound, the value lies between 0 and it
};

inline Dim AtMost(int64_t most)
{
    Dim dim;
    dim.most = most;
    return dim;
}

// A shape, or another list of integers.
struct Dims {
    Dims() = default;
    Dims(const opcall::Shape& values) : items(values.begin(), values.end()), hasRank(true) {}

    bool IsKnown() const
    {
        bool isKnown = hasRank;
        for (const Dim& item : items) {
            isKnown = isKnown && item.IsKnown();
        }
        return isKnown;
    }

    // With -1 for an unknown dim, and {-2} for an unknown rank.
    opcall::Shape Value() const
    {
        opcall::Shape values;
        for (const Dim& item : items) {
            values.push_back(item.IsKnown() ? item.Value() : opcall::kUnknownDim);
        }
        return hasRank ? values : opcall::Shape{opcall::kUnknownRank};
    }

    std::vector<Dim> items;
    bool hasRank = false;
    bool isInvalid = false; // no call that needs it is valid
    Dim unknownRank;
};

inline Dims Invalid()
{
    Dims dims;
    dims.isInvalid = true;
    return dims;
}

inline Dims Listed(std::initializer_list<Dim> items)
{
    Dims dims;
    dims.items = items;
    dims.hasRank = true;
    return dims;
}

// Gives each unknown dim of the inputs a symbol, so that it is recognised when it meets itself.
class Symbols {
public:
    // A dim is known if it is the same in both shapes.
    Dims Of(const opcall::Shape& least, const opcall::Shape& most)
    {
        if (opcall::Contains(least, opcall::kUnknownRank) || least.size() != most.size()) {
            Dims dims;
            dims.unknownRank = Next(kUnbounded);
            return dims;
        }
        Dims dims(least);
        for (size_t axis = 0; axis < least.size(); ++axis) {
            if (least[axis] < 0 || least[axis] != most[axis]) {
                dims.items[axis] = Next(most[axis] < 0 ? kUnbounded : most[axis]);
            }
        }
        return dims;
    }

    template <typename Shapes>
    std::vector<Dims> OfEach(const Shapes& least, const Shapes& most)
    {
        std::vector<Dims> members;
        for (size_t member = 0; member < least.size() && member < most.size(); ++member) {
            members.push_back(Of(least[member], most[member]));
        }
        return members;
    }

private:
    Dim Next(int64_t most)
    {
        Dim dim = AtMost(most);
        dim.isOpaque = next_ == 0; // the bits are used up
        dim.factor = 1;
        dim.symbols = next_;
        next_ <<= 1;
        return dim;
    }

    uint64_t next_ = 1;
};

inline Dim Add(const Dim& a, const Dim& b)
{
    int64_t sum = 0;
    if (a.IsKnown() && b.IsKnown()) {
        return __builtin_add_overflow(a.factor, b.factor, &sum) ? Dim() : Dim(sum);
    }
    if (a.Is(0) || b.Is(0)) {
        return a.Is(0) ? b : a;
    }
    const bool isBounded =
        a.most != kUnbounded && b.most != kUnbounded && !__builtin_add_overflow(a.most, b.most, &sum);
    return AtMost(isBounded ? sum : kUnbounded);
}

inline Dim Multiply(const Dim& a, const Dim& b)
{
    int64_t factor = 0;
    const bool isExact = !a.isOpaque && !b.isOpaque && !__builtin_mul_overflow(a.factor, b.factor, &factor);
    if (a.Is(0) || b.Is(0) || (isExact && a.IsKnown() && b.IsKnown())) {
        return factor;
    }
    int64_t most = 0;
    const bool isBounded =
        a.most != kUnbounded && b.most != kUnbounded && !__builtin_mul_overflow(a.most, b.most, &most);
    Dim product = AtMost(isBounded ? most : kUnbounded);
    product.isOpaque = !isExact || factor < 0 || (a.symbols & b.symbols) != 0;
    product.factor = factor;
    product.symbols = a.symbols | b.symbols;
    return product;
}

// For a divisor that is at least 1 in a valid call.
inline Dim Quotient(const Dim& a, const Dim& b)
{
    if (b.isOpaque || b.factor < 1) {
        return AtMost(a.most);
    }
    Dim quotient = AtMost(a.most == kUnbounded ? kUnbounded : a.most / b.factor);
    quotient.isOpaque = a.isOpaque || a.factor % b.factor != 0 || (b.symbols & ~a.symbols) != 0;
    quotient.factor = a.factor / b.factor;
    quotient.symbols = a.symbols & ~b.symbols;
    return quotient.IsKnown() || a.Is(0) ? Dim(quotient.factor) : quotient;
}

inline Dim FloorDivide(const Dim& a, const Dim& b)
{
    if (!b.IsKnown() || b.factor == 0 || (a.Is(INT64_MIN) && b.Is(-1))) {
        return Dim();
    }
    if (a.IsKnown()) {
        return a.factor / b.factor - (a.factor % b.factor != 0 && (a.factor < 0) != (b.factor < 0) ? 1 : 0);
    }
    return b.factor > 0 ? Quotient(a, b) : Dim();
}

inline Dim And(const Dim& a, const Dim& b)
{
    return a.Is(0) || b.Is(1) ? a : a.Is(1) || b.Is(0) ? b : Dim();
}

inline Dim Or(const Dim& a, const Dim& b)
{
    return a.Is(1) || b.Is(0) ? a : a.Is(0) || b.Is(1) ? b : Dim();
}

// Of a value that is one of the two.
inline Dim OneOf(const Dim& a, const Dim& b)
{
    const bool isBounded = a.most != kUnbounded && b.most != kUnbounded;
    return a.Is(b) ? a : AtMost(!isBounded ? kUnbounded : a.most > b.most ? a.most : b.most);
}

// Of a value that is both.
inline Dim Merged(const Dim& a, const Dim& b)
{
    Dim merged = a.isOpaque || (b.IsKnown() && !a.IsKnown()) ? b : a;
    for (const int64_t most : {a.most, b.most}) {
        merged.most = most != kUnbounded && (merged.most == kUnbounded || most < merged.most) ? most : merged.most;
    }
    return merged;
}

inline bool Differ(const Dim& a, const Dim& b)
{
    return a.IsKnown() && b.IsKnown() && !a.Is(b);
}

inline Dims Merged(Dims a, const Dims& b)
{
    if (!a.hasRank || !b.hasRank) {
        return a.isInvalid || (a.hasRank && !b.isInvalid) ? a : b;
    }
    if (a.items.size() != b.items.size()) {
        return Invalid();
    }
    for (size_t axis = 0; axis < a.items.size(); ++axis) {
        if (Differ(a.items[axis], b.items[axis])) {
            return Invalid();
        }
        a.items[axis] = Merged(a.items[axis], b.items[axis]);
    }
    return a;
}

inline Dim Choice(const Dim& condition, const Dim& a, const Dim& b)
{
    return !condition.IsKnown() ? OneOf(a, b) : condition.Is(0) ? b : a;
}

inline Dims Choice(const Dim& condition, Dims a, const Dims& b)
{
    if (condition.IsKnown()) {
        return condition.Is(0) ? b : a;
    }
    if (!a.hasRank || !b.hasRank || a.items.size() != b.items.size()) {
        return a.isInvalid ? b : b.isInvalid ? a : Dims();
    }
    for (size_t axis = 0; axis < a.items.size(); ++axis) {
        a.items[axis] = OneOf(a.items[axis], b.items[axis]);
    }
    return a;
}

inline Dim Length(const Dims& dims)
{
    return dims.hasRank ? Dim(opcall::Length(dims.items)) : dims.unknownRank;
}

inline Dim Item(const Dims& dims, const Dim& index)
{
    return index.IsKnown() ? opcall::Item(dims.items, index.Value()) : Dim();
}

inline Dims Member(const std::vector<Dims>& members, int64_t member)
{
    return member < opcall::Length(members) ? members[static_cast<size_t>(member)] : Invalid();
}

inline Dim ElementCount(const Dims& dims)
{
    Dim count = dims.hasRank ? Dim(1) : Dim();
    for (const Dim& item : dims.items) {
        count = Multiply(count, item);
    }
    return count;
}

// For the result of an operation that cannot even tell its rank.
inline Dims UnknownAfter(const Dims& operand)
{
    return operand.isInvalid ? Invalid() : Dims();
}

inline Dims Trim(const Dims& dims, const Dim& front, const Dim& back)
{
    if (!dims.hasRank || !front.IsKnown() || !back.IsKnown()) {
        return UnknownAfter(dims);
    }
    Dims rest = Listed({});
    for (int64_t axis = front.Value(); axis < opcall::Length(dims.items) - back.Value(); ++axis) {
        rest.items.push_back(Item(dims, axis));
    }
    return rest;
}

inline Dims Concatenate(std::initializer_list<Dims> pieces)
{
    Dims joined = Listed({});
    for (const Dims& piece : pieces) {
        if (!piece.hasRank) {
            return Dims();
        }
        joined.items.insert(joined.items.end(), piece.items.begin(), piece.items.end());
    }
    return joined;
}

inline Dims Broadcast(std::initializer_list<Dims> operands)
{
    Dims result = Listed({});
    bool hasRank = true;
    for (const Dims& operand : operands) {
        if (operand.isInvalid) {
            return operand;
        }
        hasRank = hasRank && operand.hasRank;
        while (result.items.size() < operand.items.size()) {
            result.items.insert(result.items.begin(), Dim(1));
        }
        size_t axis = result.items.size() - operand.items.size();
        for (const Dim& dim : operand.items) {
            Dim& own = result.items[axis++];
            if (own.Is(1) || dim.Is(1)) {
                own = own.Is(1) ? dim : own;
            } else if (Differ(own, dim)) {
                return Invalid();
            } else {
                own = own.IsKnown() ? own : dim.IsKnown() ? dim : OneOf(own, dim);
            }
        }
    }
    return hasRank ? result : Dims();
}

} // namespace opgraph

#endif // OPGEN_GRAPH_DIMS_H
