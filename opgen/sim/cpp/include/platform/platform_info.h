// The chip, for code that has no context to ask.
#pragma once

#include "platform/platform_infos_def.h"

namespace fe {
struct StrInfo {
    std::string short_soc_version;
};

struct PlatformInfo {
    StrInfo str_info;
};

struct OptionalInfo {
    std::string soc_version;
};

class PlatformInfoManager {
public:
    static PlatformInfoManager& Instance();
    uint32_t GetPlatformInfoWithOutSocVersion(PlatformInfo& platformInfo, OptionalInfo& optionalInfo);
};
} // namespace fe
