// Lays out the tiling data that BEGIN_TILING_DATA_DEF declares.
#include "host/registry.h"
#include "opdev/op_log.h"

namespace simhost {
std::map<std::string, TilingLayout>& TilingLayouts()
{
    static std::map<std::string, TilingLayout> layouts;
    return layouts;
}

bool RegisterTilingLayout(const char* key, const TilingLayout& layout)
{
    TilingLayouts().emplace(key, layout);
    // CANN makes room for the largest struct that an operator registers.
    const std::string name = key;
    const size_t beforeDigits = name.find_last_not_of("0123456789");
    Operator& owner = OperatorNamed(name[beforeDigits] == '_' ? name.substr(0, beforeDigits) : name);
    owner.tilingCapacity = std::max(owner.tilingCapacity, layout.bytes);
    return true;
}
} // namespace simhost

namespace optiling {
namespace {
constexpr size_t kStructAlignment = 8;
}

void TilingDef::SaveToBuffer(void* target, size_t capacity)
{
    if (given_ == nullptr && memcpy_s(target, capacity, own_.data(), own_.size()) != EOK) {
        OP_LOGE(ACLNN_ERR_INNER_TILING_ERROR, "%s has %zu bytes, but SaveToBuffer was given room for %zu.",
                GetTilingClassName(), GetDataSize(), capacity);
    }
}

size_t TilingDef::GetDataSize() const
{
    return layout_.bytes;
}

const char* TilingDef::GetTilingClassName() const
{
    return layout_.name.c_str();
}

void TilingDef::SetDataPtr(void* data)
{
    given_ = static_cast<uint8_t*>(data);
    PlaceMembers();
}

const simhost::TilingLayout& TilingDef::SimLayout() const
{
    return layout_;
}

size_t TilingDef::SimAdd(const char* type, const char* name, size_t elementBytes, size_t count)
{
    Align(name, elementBytes);
    const size_t offset = layout_.bytes;
    layout_.fields.push_back({type, name, count, false});
    layout_.bytes += elementBytes * std::max<size_t>(count, 1);
    return offset;
}

size_t TilingDef::SimAddStruct(const char* type, const char* name, TilingDef& member)
{
    Align(name, kStructAlignment);
    const size_t offset = layout_.bytes;
    layout_.fields.push_back({type, name, 0, true});
    layout_.bytes += member.GetDataSize();
    members_.emplace_back(&member, offset);
    return offset;
}

void TilingDef::SimFinish(const char* name)
{
    Align(name, kStructAlignment);
    layout_.name = name;
    own_.resize(layout_.bytes);
    PlaceMembers();
}

uint8_t* TilingDef::SimData()
{
    return given_ != nullptr ? given_ : own_.data();
}

void TilingDef::Align(const std::string& before, size_t bytes)
{
    if (const size_t over = layout_.bytes % bytes; over != 0) {
        layout_.fields.push_back({"uint8_t", before + "PH", bytes - over, false});
        layout_.bytes += bytes - over;
    }
}

void TilingDef::PlaceMembers()
{
    for (const auto& [member, offset] : members_) {
        member->SetDataPtr(SimData() + offset);
    }
}
} // namespace optiling
