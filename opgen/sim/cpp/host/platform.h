// The simulated chip, as the host knows it.
#pragma once

#include "platform/platform_infos_def.h"

namespace simhost {
struct ChipFacts : fe::PlatFormInfos {
    std::string chip;
    std::string family;
    uint32_t vectorCores = 0;
    uint32_t cubeCores = 0;
    uint64_t ubPhysical = 0;
    uint64_t ubReported = 0;
    uint64_t l2Bytes = 0;
    uint32_t systemWorkspace = 0;
    bool hasCopyPad = false;
};

ChipFacts& Platform();
// Takes the family's name, the facts that only the host needs, an empty line and the device's description.
void SelectChip(const std::string& description);
} // namespace simhost
