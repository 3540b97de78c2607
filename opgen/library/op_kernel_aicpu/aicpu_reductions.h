// The rows of a stage, and reductions that take a row a chunk at a time.
#ifndef OPGEN_AICPU_REDUCTIONS_H
#define OPGEN_AICPU_REDUCTIONS_H

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <new>
#include <type_traits>

#include "aicpu_elementwise.h"

namespace aicpu {
namespace opgen {

// A row is the elements that reduce to one result.
struct Rows {
    Rows(const opcall::Shape& shape, const opcall::Shape& axes)
        : elements(shape), results(opcall::Reduced(shape, axes, true)), count(opcall::ElementCount(results.shape))
    {
        const opcall::Shape isReduced = opcall::Marked(shape, axes);
        for (const int64_t wanted : {0, 1}) {
            for (size_t axis = 0; axis < isReduced.size(); ++axis) {
                if (isReduced[axis] == wanted) {
                    elements.order.push_back(static_cast<int64_t>(axis));
                }
            }
        }
        length = count == 0 ? 0 : opcall::ElementCount(shape) / count;
    }

    Domain elements; // row after row
    Domain results;
    int64_t count;
    int64_t length;
};

// A load that several passes over a row may read.
template <typename T>
class RowReader : public Reader<T> {
public:
    RowReader(const Viewed& source, const Rows& rows) : Reader<T>(source, rows.elements), length_(rows.length)
    {
        // Each element of such a row may miss the cache, so it is gathered once for all passes.
        constexpr int64_t kLongestKept = 1 << 16;
        const int64_t stride = this->cursor_.Stride();
        if ((stride > 1 || stride < -1) && length_ <= kLongestKept) {
            kept_.reset(new (std::nothrow) T[length_]);
        }
    }

    // The `count` elements of a row that follow the first `done`.
    const T* At(int64_t row, int64_t done, int64_t count)
    {
        if (kept_ == nullptr) {
            this->cursor_.MoveTo(row * length_ + done);
            return this->Next(count);
        }
        if (row != keptRow_) {
            this->cursor_.MoveTo(row * length_);
            this->Gather(kept_.get(), length_);
            keptRow_ = row;
        }
        return kept_.get() + done;
    }

private:
    int64_t length_;
    int64_t keptRow_ = -1;
    std::unique_ptr<T[]> kept_;
};

// Each of these has room for a chunk of terms. `Add` takes in the first `count` of those. `Take` gives the result of
// all that were added, and starts the next row.
namespace reduction {

template <typename T>
class Terms {
public:
    T& operator[](int64_t index)
    {
        return terms_[index];
    }

protected:
    T terms_[kChunkElements];
};

// It combines equal numbers of terms, so that rounding errors grow with the logarithm of a row's length.
template <typename T, typename Operation>
class Pairwise : public Terms<T> {
public:
    void Add(int64_t count)
    {
        T partial = Halved(this->terms_, count);
        size_t level = 0;
        for (; (chunks_ >> level & 1) != 0; ++level) {
            partial = Operation::Apply(partials_[level], partial);
        }
        partials_[level] = partial;
        ++chunks_;
    }

    T Take()
    {
        T result = T(Operation::kIdentity);
        for (size_t level = 0; chunks_ != 0; ++level, chunks_ >>= 1) {
            result = (chunks_ & 1) != 0 ? Operation::Apply(result, partials_[level]) : result;
        }
        return result;
    }

private:
    static T Halved(const T* terms, int64_t count)
    {
        constexpr int64_t kInOrder = 8;
        if (count > kInOrder) {
            const int64_t half = count / 2;
            return Operation::Apply(Halved(terms, half), Halved(terms + half, count - half));
        }
        T result = terms[0];
        for (int64_t i = 1; i < count; ++i) {
            result = Operation::Apply(result, terms[i]);
        }
        return result;
    }

    uint64_t chunks_ = 0;
    T partials_[64] = {}; // for each bit that is set in `chunks_`, the result of that many chunks
};

// Integers wrap.
template <typename T>
using Arithmetic = typename std::conditional<std::is_integral<T>::value, uint64_t, T>::type;

struct Addition {
    static constexpr int kIdentity = 0;

    template <typename T>
    static T Apply(T a, T b)
    {
        return static_cast<T>(static_cast<Arithmetic<T>>(a) + static_cast<Arithmetic<T>>(b));
    }
};

struct Multiplication {
    static constexpr int kIdentity = 1;

    template <typename T>
    static T Apply(T a, T b)
    {
        return static_cast<T>(static_cast<Arithmetic<T>>(a) * static_cast<Arithmetic<T>>(b));
    }
};

// These propagate NaN.
struct Greater {
    template <typename T>
    static T Apply(T a, T b)
    {
        return a >= b || a != a ? a : b;
    }
};

struct Lesser {
    template <typename T>
    static T Apply(T a, T b)
    {
        return a <= b || a != a ? a : b;
    }
};

template <typename T>
using Sum = Pairwise<T, Addition>;

template <typename T>
using Prod = Pairwise<T, Multiplication>;

// The sum's rounding must not take it outside the row's elements, or a constant row would not have its own mean.
template <typename T>
class Mean : public Sum<T> {
public:
    void Add(int64_t count)
    {
        T least = length_ == 0 ? this->terms_[0] : least_;
        T greatest = length_ == 0 ? this->terms_[0] : greatest_;
        for (int64_t i = 0; i < count; ++i) {
            least = std::min(least, this->terms_[i]);
            greatest = std::max(greatest, this->terms_[i]);
        }
        least_ = least;
        greatest_ = greatest;
        length_ += count;
        Sum<T>::Add(count);
    }

    T Take()
    {
        const T mean = Sum<T>::Take() / static_cast<T>(length_);
        length_ = 0;
        return std::isfinite(mean) ? std::min(std::max(mean, least_), greatest_) : mean;
    }

private:
    int64_t length_ = 0;
    T least_ = 0;
    T greatest_ = 0;
};

// The result is `kSought` if any term is.
template <typename T, bool kSought>
class Search : public Terms<T> {
public:
    void Add(int64_t count)
    {
        isFound_ = isFound_ || std::find(this->terms_, this->terms_ + count, kSought) != this->terms_ + count;
    }

    T Take()
    {
        const bool result = isFound_ == kSought;
        isFound_ = false;
        return result;
    }

private:
    bool isFound_ = false;
};

template <typename T>
using Any = Search<T, true>;

template <typename T>
using All = Search<T, false>;

// The first NaN, or else the first of the greatest or least terms.
template <typename T, bool kGreatest>
class Extreme : public Terms<T> {
public:
    void Add(int64_t count)
    {
        T best = length_ == 0 ? this->terms_[0] : best_;
        for (int64_t i = 0; i < count && best == best; ++i) {
            if (!(kGreatest ? this->terms_[i] <= best : this->terms_[i] >= best)) {
                best = this->terms_[i];
                index_ = length_ + i;
            }
        }
        best_ = best;
        length_ += count;
    }

    // An empty row gives the end of the range from which a search would start.
    T Take()
    {
        using Limits = std::numeric_limits<T>;
        const T least = Limits::has_infinity ? static_cast<T>(-Limits::infinity()) : Limits::lowest();
        const T greatest = Limits::has_infinity ? Limits::infinity() : Limits::max();
        const T result = length_ != 0 ? best_ : kGreatest ? least : greatest;
        length_ = index_ = 0;
        return result;
    }

protected:
    int64_t index_ = 0;

private:
    int64_t length_ = 0;
    T best_ = 0;
};

template <typename T, bool kGreatest>
class ExtremeIndex : public Extreme<T, kGreatest> {
public:
    int64_t Take()
    {
        const int64_t index = this->index_;
        Extreme<T, kGreatest>::Take();
        return index;
    }
};

template <typename T>
using Max = Extreme<T, true>;

template <typename T>
using Min = Extreme<T, false>;

template <typename T>
using Argmax = ExtremeIndex<T, true>;

template <typename T>
using Argmin = ExtremeIndex<T, false>;

} // namespace reduction
} // namespace opgen
} // namespace aicpu

#endif // OPGEN_AICPU_REDUCTIONS_H
