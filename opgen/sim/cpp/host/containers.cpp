// The containers that every operator's host code uses. The precompiled header declares them extern, which spares each
// operator the time to compile them.
#include <cstdint>
#include <vector>

template class std::vector<int64_t>;
template class std::vector<double>;
