template <typename T>
const char* Compute(const Call& call, Input<T> key, Input<T>, Input<int32_t> slots, Output<T> cache)
{
    for (int64_t token = 0; token < call.dimM; ++token) {
        const int64_t slot = slots[token];
        for (int64_t column = 0; slot >= 0 && slot < call.dimP && column < call.dimD; ++column) {
            cache[slot * call.dimD + column] = key[token * call.dimD + column];
        }
    }
    return nullptr;
}
