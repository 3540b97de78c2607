// The reductions in which complex numbers have rules of their own.
#ifndef OPGEN_AICPU_COMPLEX_REDUCTIONS_H
#define OPGEN_AICPU_COMPLEX_REDUCTIONS_H

#include "aicpu_complex.h"
#include "aicpu_reductions.h"

namespace aicpu {
namespace opgen {
namespace reduction {

struct ComplexMultiplication {
    static constexpr int kIdentity = 1;

    template <typename T>
    static T Apply(T a, T b)
    {
        return ComplexMultiply(a, b);
    }
};

template <typename T>
using ComplexProd = Pairwise<T, ComplexMultiplication>;

// Of each part by itself.
template <typename T>
class ComplexMean : public Terms<T> {
public:
    void Add(int64_t count)
    {
        for (int64_t i = 0; i < count; ++i) {
            real_[i] = this->terms_[i].real();
            imaginary_[i] = this->terms_[i].imag();
        }
        real_.Add(count);
        imaginary_.Add(count);
    }

    T Take()
    {
        return {real_.Take(), imaginary_.Take()};
    }

private:
    Mean<typename T::value_type> real_;
    Mean<typename T::value_type> imaginary_;
};

} // namespace reduction
} // namespace opgen
} // namespace aicpu

#endif // OPGEN_AICPU_COMPLEX_REDUCTIONS_H
