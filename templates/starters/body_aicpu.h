#include <type_traits>

// `call` has the shapes, named dims and attrs. Return nullptr, or what is wrong with the data.
template <typename T>
const char* Compute(const Call& call, Input<T> x, Output<T> y)
{
    typename std::make_unsigned<T>::type sum = 0; // which may wrap, as numpy's does
    for (int64_t i = 0; i < x.size(); ++i) {
        sum = (i % call.dimH == 0 ? 0 : sum) + x[i];
        y[i] = static_cast<T>(sum);
    }
    return nullptr;
}
