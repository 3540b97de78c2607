#include <array>

// For each byte, what dividing it by the polynomial leaves. The bits are in reverse order.
inline std::array<uint32_t, 256> Remainders()
{
    constexpr uint32_t POLYNOMIAL = 0xEDB88320;
    std::array<uint32_t, 256> remainders;
    for (uint32_t byte = 0; byte < remainders.size(); ++byte) {
        uint32_t rest = byte;
        for (int bit = 0; bit < 8; ++bit) {
            rest = (rest >> 1) ^ ((rest & 1) != 0 ? POLYNOMIAL : 0);
        }
        remainders[byte] = rest;
    }
    return remainders;
}

template <typename T>
const char* Compute(const Call& call, Input<T> x, Output<int64_t> y)
{
    const std::array<uint32_t, 256> remainders = Remainders();
    const uint8_t* next = reinterpret_cast<const uint8_t*>(x.data());
    for (int64_t row = 0; row < y.size(); ++row) {
        uint32_t crc = ~static_cast<uint32_t>(call.start);
        for (const uint8_t* end = next + call.dimN * sizeof(T); next != end; ++next) {
            crc = (crc >> 8) ^ remainders[(crc ^ *next) & 0xFF];
        }
        y[row] = ~crc;
    }
    return nullptr;
}
