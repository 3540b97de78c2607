// Answers questions about the chip, for API code and for tiling.
#include "opdev/platform.h"

#include <cstdlib>

#include "host/session.h"
#include "tiling/platform/platform_ascendc.h"

namespace simhost {
namespace {
struct FamilyVersions {
    const char* name;
    op::SocVersion api;
    platform_ascendc::SocVersion tiling;
};

constexpr FamilyVersions kFamilies[] = {
    {"ascend910b", op::SocVersion::ASCEND910B, platform_ascendc::SocVersion::ASCEND910B},
    {"ascend910_93", op::SocVersion::ASCEND910_93, platform_ascendc::SocVersion::ASCEND910B},
    {"ascend950", op::SocVersion::ASCEND950, platform_ascendc::SocVersion::ASCEND950},
    {"ascend310p", op::SocVersion::ASCEND310P, platform_ascendc::SocVersion::ASCEND310P},
};

FamilyVersions VersionsOf(const fe::PlatFormInfos& platform)
{
    for (const FamilyVersions& family : kFamilies) {
        if (platform.family == family.name) {
            return family;
        }
    }
    return {"unknown", op::SocVersion::RESERVED_VERSION, platform_ascendc::SocVersion::RESERVED_VERSION};
}

uint32_t CoreCount(const fe::PlatFormInfos& platform)
{
    return CurrentCall().coreCount != 0 ? CurrentCall().coreCount : platform.vectorCores;
}
} // namespace

fe::PlatFormInfos& Platform()
{
    static fe::PlatFormInfos platform;
    return platform;
}

void SelectChip(const std::string& description)
{
    const auto field = [&](const std::string& name) {
        const size_t start = description.find("\n" + name + " ") + name.size() + 2;
        return description.substr(start, description.find('\n', start) - start);
    };
    fe::PlatFormInfos& platform = Platform();
    platform.family = description.substr(0, description.find('\n'));
    platform.l2Bytes = std::stoul(field("l2_bytes"));
    platform.chip = field("name");
    platform.vectorCores = std::stoul(field("vector_cores"));
    platform.ubBytes = std::stoul(field("ub_reported"));
    platform.systemWorkspace = std::stoul(field("system_workspace"));
    platform.hasCopyPad = field("has_copy_pad") == "1";
    opgen::device::SelectChip(description.substr(description.find("\n\n") + 2));
}
} // namespace simhost

namespace op {
SocVersion PlatformInfo::GetSocVersion() const
{
    return simhost::VersionsOf(simhost::Platform()).api;
}

uint32_t PlatformInfo::GetVectorCoreNum() const
{
    return simhost::CoreCount(simhost::Platform());
}

const PlatformInfo& GetCurrentPlatformInfo()
{
    static const PlatformInfo info;
    return info;
}

ge::AscendString ToString(SocVersion version)
{
    for (const simhost::FamilyVersions& family : simhost::kFamilies) {
        if (family.api == version) {
            return family.name;
        }
    }
    return "unknown";
}
} // namespace op

namespace platform_ascendc {
uint32_t PlatformAscendC::GetCoreNum() const
{
    return GetCoreNumAiv();
}

uint32_t PlatformAscendC::GetCoreNumAiv() const
{
    return simhost::CoreCount(*platformInfo_);
}

uint32_t PlatformAscendC::GetLibApiWorkSpaceSize() const
{
    return platformInfo_->systemWorkspace;
}

void PlatformAscendC::GetCoreMemSize(const CoreMemType& memType, uint64_t& size) const
{
    size = memType == CoreMemType::UB ? platformInfo_->ubBytes : platformInfo_->l2Bytes;
}

SocVersion PlatformAscendC::GetSocVersion() const
{
    return simhost::VersionsOf(*platformInfo_).tiling;
}
} // namespace platform_ascendc
