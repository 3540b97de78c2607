#include <algorithm>
#include <numeric>
#include <vector>

// An order of all values, which sorting needs: NaN comes after every number.
template <typename T>
bool IsLess(T a, T b)
{
    return a < b || (a == a && b != b);
}

template <typename T>
const char* Compute(const Call& call, Input<T> x, Output<T> values, Output<int64_t> indices)
{
    const int64_t axis = call.dim < 0 ? call.dim + opcall::Length(call.xShape) : call.dim;
    const int64_t length = call.xShape[axis];
    const int64_t stride = opcall::ElementCount(opcall::Trim(call.xShape, axis + 1, 0));

    std::vector<Widened<T>> keys(length);
    std::vector<int64_t> order(length);
    const auto comesFirst = [&](int64_t a, int64_t b) {
        if (IsLess(keys[a], keys[b])) {
            return !call.largest;
        }
        return IsLess(keys[b], keys[a]) ? call.largest : a < b;
    };
    for (int64_t line = 0; line < x.size() / length; ++line) {
        const int64_t source = line / stride * length * stride + line % stride;
        const int64_t target = line / stride * call.k * stride + line % stride;
        for (int64_t i = 0; i < length; ++i) {
            keys[i] = Widen(x[source + i * stride]);
        }
        std::iota(order.begin(), order.end(), int64_t{0});
        std::partial_sort(order.begin(), order.begin() + call.k, order.end(), comesFirst);
        for (int64_t i = 0; i < call.k; ++i) {
            values[target + i * stride] = x[source + order[i] * stride];
            indices[target + i * stride] = order[i];
        }
    }
    return nullptr;
}
