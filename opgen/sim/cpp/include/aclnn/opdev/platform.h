// The chip, as an operator's API code sees it.
#pragma once

#include <cstdint>

#include "graph/ascend_string.h"

namespace op {
enum class SocVersion {
    ASCEND910 = 0,
    ASCEND910B,
    ASCEND910_93,
    ASCEND910_95,
    ASCEND950 = ASCEND910_95,
    ASCEND910E,
    ASCEND310,
    ASCEND310P,
    ASCEND310B,
    RESERVED_VERSION = 99999,
};

class PlatformInfo {
public:
    SocVersion GetSocVersion() const;
    uint32_t GetVectorCoreNum() const;
};

const PlatformInfo& GetCurrentPlatformInfo();
ge::AscendString ToString(SocVersion version);
} // namespace op
