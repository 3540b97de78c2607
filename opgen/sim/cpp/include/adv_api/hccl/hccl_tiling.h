// Describes the communication of a kernel, for HcclAllocComResourceByTiling.
#pragma once

#include <cstdint>
#include <string>

// The contents of these two are private to HCCL.
struct Mc2InitTiling {
    uint8_t reserved[64];
};

struct Mc2CcTiling {
    uint8_t reserved[512];
};

namespace AscendC {
// Each function returns 0 on success.
class Mc2CcTilingConfig {
public:
    Mc2CcTilingConfig(const std::string& groupName, uint32_t opType, const std::string& algConfig);

    uint32_t SetCommEngine(uint8_t commEngine);
    uint32_t GetTiling(::Mc2InitTiling& tiling); // must come first
    uint32_t GetTiling(::Mc2CcTiling& tiling);

private:
    std::string group_;
    uint8_t engine_ = 0;
    bool hasInitTiling_ = false;
};
} // namespace AscendC
