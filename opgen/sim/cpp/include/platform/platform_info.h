// The chip, for code that has no context to ask.
#pragma once

#include "platform/platform_infos_def.h"

namespace fe {
class PlatformInfoManager {
public:
    static PlatformInfoManager& Instance();
    uint32_t GetPlatformInfoWithOutSocVersion(PlatformInfo& platformInfo, OptionalInfo& optionalInfo);
};
} // namespace fe
