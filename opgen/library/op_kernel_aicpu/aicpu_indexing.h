// Counters, and loads and stores whose indices come with each element.
#ifndef OPGEN_AICPU_INDEXING_H
#define OPGEN_AICPU_INDEXING_H

#include <algorithm>
#include <initializer_list>

#include "../op_host/host_scalars.h"
#include "aicpu_arrays.h"
#include "aicpu_reductions.h"

namespace aicpu {
namespace opgen {

// A view of a counter, which has no memory.
inline Viewed Counted(const View& view)
{
    Viewed counted(nullptr);
    counted.isGiven = true;
    counted.elements = INT64_MAX;
    counted.view = view;
    return counted;
}

// Yields an `Item`, made by `Own::ItemAt`, for the offset of each element. Without a view, all offsets are 0.
template <typename Own, typename Item>
class OffsetWalker {
public:
    OffsetWalker(const Viewed& source, const Domain& domain)
    {
        isWalked_ = source.isGiven && opcall::ElementCount(domain.shape) != 0;
        valid_ = !isWalked_ || cursor_.Start(source.view, domain, source.elements);
    }

    OffsetWalker(const Viewed& source, const Rows& rows) : OffsetWalker(source, rows.elements)
    {
        length_ = rows.length;
    }

    bool IsValid() const
    {
        return valid_;
    }

    const Item* Next(int64_t count)
    {
        for (int64_t done = 0; done < count;) {
            const int64_t length = isWalked_ ? std::min(cursor_.RunLeft(), count - done) : count;
            for (int64_t i = 0; i < length; ++i) {
                chunk_[done + i] = static_cast<Own*>(this)->ItemAt(cursor_.Offset() + i * cursor_.Stride());
            }
            cursor_.Advance(length);
            done += length;
        }
        return chunk_;
    }

    // The `count` elements of a row that follow the first `done`.
    const Item* At(int64_t row, int64_t done, int64_t count)
    {
        cursor_.MoveTo(row * length_ + done);
        return Next(count);
    }

private:
    Cursor cursor_;
    int64_t length_ = 0;
    bool isWalked_;
    bool valid_;
    Item chunk_[kChunkElements];
};

template <typename T>
class Counter : public OffsetWalker<Counter<T>, T> {
public:
    using OffsetWalker<Counter<T>, T>::OffsetWalker;

    static T ItemAt(int64_t offset)
    {
        return static_cast<T>(offset);
    }
};

constexpr int64_t kOutside = -1;

// The axes of a view along which indices choose.
class IndexedAxes {
public:
    explicit IndexedAxes(const View& view)
    {
        std::copy_n(view.indexed, view.indices, axes_);
    }

    // The offset of the chosen element, or `kOutside`. A negative index counts from the end.
    int64_t Chosen(int64_t offset, std::initializer_list<int64_t> indices) const
    {
        const ::opgen::IndexedAxis* axis = axes_;
        for (const int64_t index : indices) {
            if (index < -axis->size || index >= axis->size) {
                return kOutside;
            }
            offset += (index < 0 ? index + axis->size : index) * axis->stride;
            ++axis;
        }
        return offset;
    }

private:
    ::opgen::IndexedAxis axes_[::opgen::MAX_INDICES] = {}; // a load that a call does not need has only empty ones
};

// The elements among which the indices choose, for one element of the domain.
template <typename T>
struct Choices {
    template <typename... Indices>
    T At(Indices... indices) const
    {
        const int64_t chosen = axes->Chosen(offset, {indices...});
        return chosen == kOutside ? T() : data[chosen];
    }

    const T* data;
    const IndexedAxes* axes;
    int64_t offset;
};

template <typename T>
class IndirectReader : public OffsetWalker<IndirectReader<T>, Choices<T>> {
public:
    template <typename Elements>
    IndirectReader(const Viewed& source, const Elements& elements)
        : OffsetWalker<IndirectReader<T>, Choices<T>>(source, elements),
          data_(static_cast<const T*>(source.data)),
          axes_(source.view)
    {
    }

    Choices<T> ItemAt(int64_t offset) const
    {
        return {data_, &axes_, offset};
    }

private:
    const T* data_;
    IndexedAxes axes_;
};

// Of duplicates, the last counts.
struct Replacement {
    template <typename T>
    static T Apply(T /* old */, T given)
    {
        return given;
    }
};

// A store that takes one element at a time. Duplicates are combined in the order of their places in the domain.
//
// It keeps the elements until `Finish` if the loops have another order, or if a narrow float must be rounded only once.
template <typename T, typename Operation = Replacement>
class IndirectWriter {
public:
    static constexpr bool kCombines = !std::is_same<Operation, Replacement>::value;
    using Given = typename std::conditional<kCombines, Widened<T>, T>::type;

    IndirectWriter(Viewed target, const Domain& domain)
        : data_(static_cast<T*>(target.data)), axes_(target.view), total_(opcall::ElementCount(domain.shape))
    {
        if (total_ != 0) {
            valid_ = cursor_.Start(target.view.Reshape(domain.shape), domain, target.elements) &&
                     place_.Start(View(domain.shape), domain, total_);
            isDeferred_ = place_.RunLeft() != total_ || !std::is_same<Given, T>::value;
            hasMemory_ = !isDeferred_ || kept_.Allocate(domain.shape);
        }
    }

    bool IsValid() const
    {
        return valid_;
    }

    bool HasMemory() const
    {
        return hasMemory_;
    }

    template <typename... Indices>
    void Put(Given value, Indices... indices)
    {
        const int64_t offset = axes_.Chosen(cursor_.Offset(), {indices...});
        cursor_.Advance(1);
        if (isDeferred_) {
            static_cast<Update*>(kept_.GetData())[place_.Offset()] = {offset, value};
            place_.Advance(1);
        } else if (offset != kOutside) {
            data_[offset] = Stored(Operation::Apply(Loaded(data_[offset]), value));
        }
    }

    void Finish()
    {
        Update* next = static_cast<Update*>(kept_.GetData());
        Update* const end = isDeferred_ ? next + total_ : next;
        if (kCombines) {
            std::stable_sort(next, end, [](const Update& a, const Update& b) { return a.offset < b.offset; });
        }
        while (next != end) {
            const int64_t offset = next->offset;
            Given result = offset == kOutside ? Given() : Loaded(data_[offset]);
            for (; next != end && next->offset == offset; ++next) {
                result = Operation::Apply(result, next->value);
            }
            if (offset != kOutside) {
                data_[offset] = Stored(result);
            }
        }
    }

private:
    struct Update {
        int64_t offset;
        Given value;
    };

    template <typename To, typename From>
    static To As(From value, std::false_type /* isSame */)
    {
        return Convert<To>(value);
    }

    template <typename To>
    static To As(To value, std::true_type /* isSame */)
    {
        return value;
    }

    static Given Loaded(T element)
    {
        return As<Given>(element, std::is_same<Given, T>());
    }

    static T Stored(Given value)
    {
        return As<T>(value, std::is_same<Given, T>());
    }

    T* data_;
    IndexedAxes axes_;
    int64_t total_;
    Cursor cursor_;
    Cursor place_; // in the domain's own order
    Temporary<Update> kept_;
    bool isDeferred_ = false;
    bool hasMemory_ = true;
    bool valid_ = true;
};

} // namespace opgen
} // namespace aicpu

#endif // OPGEN_AICPU_INDEXING_H
