// The shapes of reductions and views, while a graph leaves some dims unknown.
#ifndef OPGEN_GRAPH_VIEWS_H
#define OPGEN_GRAPH_VIEWS_H

#include "graph_dims.h"
#include "host_views.h"

namespace opgraph {

// An operation that only moves dims is left to opcall, which is given a label in the place of each. A dim of 1 is new.
constexpr int64_t kFirstLabel = 2;

inline opcall::Shape Labels(const Dims& dims)
{
    opcall::Shape labels;
    while (labels.size() < dims.items.size()) {
        labels.push_back(kFirstLabel + opcall::Length(labels));
    }
    return labels;
}

inline Dims Picked(const Dims& dims, const opcall::Shape& labels)
{
    if (!dims.hasRank || !opcall::IsShape(labels)) {
        return dims.hasRank ? Invalid() : UnknownAfter(dims);
    }
    Dims picked = Listed({});
    for (const int64_t label : labels) {
        picked.items.push_back(label < kFirstLabel ? Dim(label) : Item(dims, label - kFirstLabel));
    }
    return picked;
}

inline Dims Range(const Dim& start, const Dim& stop, const Dim& step)
{
    if (start.IsKnown() && stop.IsKnown() && step.IsKnown()) {
        return opcall::Range(start.Value(), stop.Value(), step.Value());
    }
    Dims items;
    items.unknownRank = start.Is(0) && step.Is(1) && !stop.isOpaque ? stop : Dim();
    return items;
}

inline Dims Part(const Dims& items, const Dim& start, const Dim& stop, const Dim& step)
{
    if (!start.IsKnown() || !stop.IsKnown() || !step.IsKnown()) {
        return Dims();
    }
    return Picked(items, opcall::Part(Labels(items), start.Value(), stop.Value(), step.Value()));
}

template <typename ItemsOf>
Dims Each(const Dims& items, ItemsOf itemsOf)
{
    Dims all = items.hasRank ? Listed({}) : UnknownAfter(items);
    for (const Dim& item : items.items) {
        all = Concatenate({all, itemsOf(item)});
    }
    return all;
}

inline Dims Repeated(const Dims& items, const Dim& count)
{
    return count.IsKnown() ? Picked(items, opcall::Repeated(Labels(items), count.Value())) : UnknownAfter(items);
}

inline Dims Reduced(const Dims& shape, const Dims& axes, const Dim& keepsDims)
{
    if (keepsDims.Is(0) && !shape.hasRank && Length(axes).Is(Length(shape))) {
        return Listed({});
    }
    if (!axes.IsKnown() || !keepsDims.IsKnown()) {
        return UnknownAfter(shape);
    }
    return Picked(shape, opcall::Reduced(Labels(shape), axes.Value(), !keepsDims.Is(0)));
}

inline Dims Indexed(const Dims& shape, const Dim& axis, const Dim& /* position */)
{
    return axis.IsKnown() ? Picked(shape, opcall::Indexed(Labels(shape), axis.Value(), 0)) : UnknownAfter(shape);
}

inline Dims Expanded(const Dims& shape, const Dim& axis)
{
    return axis.IsKnown() ? Picked(shape, opcall::Expanded(Labels(shape), axis.Value())) : UnknownAfter(shape);
}

inline Dims Transposed(Dims shape, const Dims& axes)
{
    if (!axes.IsKnown() || shape.isInvalid) {
        return UnknownAfter(shape);
    }
    if (!shape.hasRank) {
        shape.items.resize(axes.items.size());
        shape.hasRank = true;
    }
    return Picked(shape, opcall::Transposed(Labels(shape), axes.Value()));
}

// With another size along an axis.
inline Dims Resized(Dims shape, const Dim& axis, const Dim& size)
{
    if (!shape.hasRank) {
        return shape;
    }
    if (!axis.IsKnown()) {
        shape.items.assign(shape.items.size(), Dim());
        return shape;
    }
    const int64_t position = opcall::Axis(axis.Value(), opcall::Length(shape.items));
    if (position < 0) {
        return Invalid();
    }
    shape.items[static_cast<size_t>(position)] = size;
    return shape;
}

inline Dims Spliced(const Dims& shape, const Dim& axis, const Dims& sizes)
{
    if (!shape.hasRank || !axis.IsKnown() || !sizes.hasRank) {
        return sizes.isInvalid ? sizes : Length(sizes).Is(1) ? Resized(shape, axis, Dim()) : UnknownAfter(shape);
    }
    const int64_t rank = opcall::Length(shape.items);
    const int64_t position = opcall::Axis(axis.Value(), rank);
    return position < 0 ? Invalid()
                        : Concatenate({Trim(shape, 0, rank - position), sizes, Trim(shape, position + 1, 0)});
}

inline Dims Windowed(const Dims& shape, const Dim& axis, const Dim& size)
{
    const Dim whole = Item(shape, axis);
    if (shape.hasRank && size.IsKnown() && (size.Value() < 0 || (whole.IsKnown() && size.Value() > whole.Value()))) {
        return Invalid();
    }
    const bool isKnown = whole.IsKnown() && size.IsKnown();
    const Dim count = isKnown ? Dim(whole.Value() - size.Value() + 1) : size.Is(1) ? whole : Add(AtMost(whole.most), 1);
    Dims result = Resized(shape, axis, count);
    if (result.hasRank) {
        result.items.push_back(size);
    }
    return result.hasRank ? result : UnknownAfter(result);
}

inline Dims Divided(const Dims& shape, const Dim& axis, const Dim& parts)
{
    const Dim size = Item(shape, axis);
    if (parts.IsKnown() && (parts.Value() < 1 || (size.IsKnown() && size.Value() % parts.Value() != 0))) {
        return Invalid();
    }
    return Resized(shape, axis, Quotient(size, parts));
}

inline Dim SliceLength(const Dim& size, const Dim& start, const Dim& stop, const Dim& step)
{
    if (!start.IsKnown() || !stop.IsKnown() || !step.IsKnown()) {
        return AtMost(size.most);
    }
    const auto lengthFor = [&](int64_t whole) {
        return opcall::Stretch(whole, start.Value(), stop.Value(), step.Value()).count;
    };
    if (size.IsKnown()) {
        return lengthFor(size.Value());
    }
    // A slice that takes all of an axis as long as this takes all of any. So with none, if its bounds count from one end.
    constexpr int64_t kLongest = INT64_MAX / 2;
    const bool isEmpty = lengthFor(kLongest) == 0 && (start.Value() < 0) == (stop.Value() < 0);
    return lengthFor(kLongest) == kLongest ? size : isEmpty ? Dim(0) : AtMost(size.most);
}

inline Dims Sliced(const Dims& shape, const Dim& axis, const Dim& start, const Dim& stop, const Dim& step)
{
    return step.Is(0) ? Invalid() : Resized(shape, axis, SliceLength(Item(shape, axis), start, stop, step));
}

inline Dims StridedShape(Dims shape, const Dims& axes, const Dims& begins, const Dims& ends, const Dims& steps)
{
    for (int64_t i = 0; i < opcall::Length(axes.items); ++i) {
        shape = Sliced(shape, Item(axes, i), Item(begins, i), Item(ends, i), Item(steps, i));
    }
    return axes.hasRank ? shape : Resized(shape, Dim(), Dim());
}

inline Dims Reshaped(const Dims& shape, Dims target)
{
    if (shape.IsKnown() && target.IsKnown()) {
        const opcall::Shape result = opcall::Reshaped(shape.Value(), target.Value());
        return opcall::IsShape(result) ? Dims(result) : Invalid();
    }
    for (Dim& dim : target.items) {
        if (dim.Is(-1)) {
            dim = 1;
            dim = Quotient(ElementCount(shape), ElementCount(target));
        }
    }
    return shape.isInvalid ? shape : target;
}

inline Dims Joined(const Dim& axis, std::initializer_list<Dims> pieces)
{
    Dims others; // the dims that the pieces have in common
    Dim size = 0;
    for (const Dims& piece : pieces) {
        others = Merged(others, Resized(piece, axis, Dim()));
        size = Add(size, Item(piece, axis));
    }
    return Resized(others, axis, size);
}

template <typename ShapeOfMember>
Dims JoinedMembers(const Dim& axis, const Dim& count, ShapeOfMember shapeOf)
{
    Dims result = Joined(axis, {shapeOf(0)});
    if (!count.IsKnown()) {
        return Resized(result, axis, Dim());
    }
    for (int64_t member = 1; member < count.Value(); ++member) {
        result = Joined(axis, {result, shapeOf(member)});
    }
    return result;
}

} // namespace opgraph

#endif // OPGEN_GRAPH_VIEWS_H
