// The chip's own description, on which PlatformAscendC is built.
#pragma once

#include <cstdint>
#include <memory>

#include "platform/platform_info_def.h"

namespace fe {
enum class LocalMemType { L0_A = 0, L0_B, L0_C, L1, L2, UB, HBM, RESERVED };

class PlatFormInfos {
public:
    uint32_t GetCoreNum() const;
    uint32_t GetCoreNumByType(const std::string& coreType);
    // The whole of UB, with the part that PlatformAscendC keeps back. Only UB and L2 are modelled; the rest have size 0.
    void GetLocalMemSize(const LocalMemType& memType, uint64_t& size);
    // Knows the names of the chip and its family, and the numbers of cores.
    bool GetPlatformRes(const std::string& label, const std::string& key, std::string& value);
    bool GetPlatformResWithLock(const std::string& label, const std::string& key, std::string& value)
    {
        return GetPlatformRes(label, key, value);
    }
};
} // namespace fe
