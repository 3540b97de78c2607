// Answers questions about the chip, for API code and for tiling.
#include "opdev/platform.h"

#include <cstdlib>

#include "host/session.h"
#include "platform/platform_info.h"
#include "tiling/platform/platform_ascendc.h"

namespace simhost {
namespace {
struct FamilyVersions {
    const char* name;
    op::SocVersion api;
    platform_ascendc::SocVersion tiling;
    NpuArch arch;
    const char* shortName;
};

constexpr FamilyVersions kFamilies[] = {
    {"ascend910b", op::SocVersion::ASCEND910B, platform_ascendc::SocVersion::ASCEND910B, NpuArch::DAV_2201,
     "Ascend910B"},
    {"ascend910_93", op::SocVersion::ASCEND910_93, platform_ascendc::SocVersion::ASCEND910B, NpuArch::DAV_2201,
     "Ascend910_93"},
    {"ascend950", op::SocVersion::ASCEND950, platform_ascendc::SocVersion::ASCEND950, NpuArch::DAV_3510, "Ascend950"},
    {"ascend310p", op::SocVersion::ASCEND310P, platform_ascendc::SocVersion::ASCEND310P, NpuArch::DAV_2002,
     "Ascend310P"},
};

FamilyVersions Versions()
{
    for (const FamilyVersions& family : kFamilies) {
        if (Platform().family == family.name) {
            return family;
        }
    }
    return {"unknown", op::SocVersion::RESERVED_VERSION, platform_ascendc::SocVersion::RESERVED_VERSION,
            NpuArch::DAV_RESV, ""};
}

uint32_t CoreCount()
{
    return CurrentCall().coreCount != 0 ? CurrentCall().coreCount : Platform().vectorCores;
}
} // namespace

ChipFacts& Platform()
{
    static ChipFacts platform;
    return platform;
}

void SelectChip(const std::string& description)
{
    const auto field = [&](const std::string& name) {
        const size_t start = description.find("\n" + name + " ") + name.size() + 2;
        return description.substr(start, description.find('\n', start) - start);
    };
    ChipFacts& platform = Platform();
    platform.family = description.substr(0, description.find('\n'));
    platform.l2Bytes = std::stoul(field("l2_bytes"));
    platform.chip = field("name");
    platform.vectorCores = std::stoul(field("vector_cores"));
    platform.cubeCores = std::stoul(field("cube_cores"));
    platform.ubPhysical = std::stoul(field("ub_physical"));
    platform.ubReported = std::stoul(field("ub_reported"));
    platform.systemWorkspace = std::stoul(field("system_workspace"));
    platform.hasCopyPad = field("has_copy_pad") == "1";
    opgen::device::SelectChip(description.substr(description.find("\n\n") + 2));
}
} // namespace simhost

namespace op {
SocVersion PlatformInfo::GetSocVersion() const
{
    return simhost::Versions().api;
}

uint32_t PlatformInfo::GetVectorCoreNum() const
{
    return simhost::CoreCount();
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

namespace fe {
using simhost::Platform;

uint32_t PlatFormInfos::GetCoreNum() const
{
    return simhost::CoreCount();
}

uint32_t PlatFormInfos::GetCoreNumByType(const std::string& coreType)
{
    return coreType == "VectorCore" ? simhost::CoreCount() : Platform().cubeCores;
}

void PlatFormInfos::GetLocalMemSize(const LocalMemType& memType, uint64_t& size)
{
    size = memType == LocalMemType::UB ? Platform().ubPhysical : memType == LocalMemType::L2 ? Platform().l2Bytes : 0;
}

bool PlatFormInfos::GetPlatformRes(const std::string& label, const std::string& key, std::string& value)
{
    const std::map<std::string, std::string> known = {
        {"version SoC_version", Platform().chip},
        {"version Short_SoC_version", simhost::Versions().shortName},
        {"SoCInfo ai_core_cnt", std::to_string(Platform().cubeCores)},
        {"SoCInfo cube_core_cnt", std::to_string(Platform().cubeCores)},
        {"SoCInfo vector_core_cnt", std::to_string(simhost::CoreCount())},
    };
    const auto found = known.find(label + " " + key);
    if (found != known.end()) {
        value = found->second;
    }
    return found != known.end();
}

PlatformInfoManager& PlatformInfoManager::Instance()
{
    static PlatformInfoManager manager;
    return manager;
}

uint32_t PlatformInfoManager::GetPlatformInfoWithOutSocVersion(PlatformInfo& platformInfo, OptionalInfo& optionalInfo)
{
    platformInfo.str_info.short_soc_version = simhost::Versions().shortName;
    optionalInfo.soc_version = Platform().chip;
    return ge::GRAPH_SUCCESS;
}
} // namespace fe

namespace platform_ascendc {
using simhost::Platform;

uint32_t PlatformAscendC::GetCoreNum() const
{
    return platformInfo_->GetCoreNum();
}

uint32_t PlatformAscendC::GetCoreNumAic() const
{
    return platformInfo_->GetCoreNumByType("AiCore");
}

uint32_t PlatformAscendC::GetCoreNumAiv() const
{
    return platformInfo_->GetCoreNumByType("VectorCore");
}

uint32_t PlatformAscendC::GetLibApiWorkSpaceSize() const
{
    return Platform().systemWorkspace;
}

void PlatformAscendC::GetCoreMemSize(const CoreMemType& memType, uint64_t& size) const
{
    platformInfo_->GetLocalMemSize(static_cast<fe::LocalMemType>(memType), size);
    if (memType == CoreMemType::UB) {
        size = Platform().ubReported;
    }
}

SocVersion PlatformAscendC::GetSocVersion() const
{
    return simhost::Versions().tiling;
}

NpuArch PlatformAscendC::GetCurNpuArch() const
{
    return simhost::Versions().arch;
}

PlatformAscendC* PlatformAscendCManager::GetInstance()
{
    static PlatformAscendC platform(&Platform());
    return &platform;
}
} // namespace platform_ascendc
