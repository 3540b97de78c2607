// Tiling data that is declared field by field on the host. The build gives the kernel a plain struct of the same layout.
#pragma once

// Host code counts on the vendor's header to bring these.
#include <cstring>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "graph/ascend_string.h"
#include "securec.h"

namespace simhost {
struct TilingField {
    std::string type;
    std::string name;
    size_t count; // 0 unless it is an array
    bool isStruct;
};

struct TilingLayout {
    std::string name;
    std::vector<TilingField> fields; // with the padding
    size_t bytes = 0;
};

// The key is an op type, an op type with `_` and a tiling key, or a nested struct's name with `Op` or `OpApi`.
bool RegisterTilingLayout(const char* key, const TilingLayout& layout);
} // namespace simhost

namespace optiling {
// A field is aligned to its size. A nested struct, and the end, are aligned to 8 bytes.
class TilingDef {
public:
    // Does nothing if the data does not fit, or is already where SetDataPtr said.
    void SaveToBuffer(void* target, size_t capacity);
    size_t GetDataSize() const;
    const char* GetTilingClassName() const;
    void SetDataPtr(void* data);

    const simhost::TilingLayout& SimLayout() const;

protected:
    // These two return the field's offset.
    size_t SimAdd(const char* type, const char* name, size_t elementBytes, size_t count);
    size_t SimAddStruct(const char* type, const char* name, TilingDef& member);
    void SimFinish(const char* name);
    uint8_t* SimData();

private:
    void Align(const std::string& before, size_t bytes);
    void PlaceMembers();

    simhost::TilingLayout layout_;
    std::vector<std::pair<TilingDef*, size_t>> members_;
    std::vector<uint8_t> own_;
    uint8_t* given_ = nullptr;
};
} // namespace optiling

#define BEGIN_TILING_DATA_DEF(Struct)          \
    class Struct : public TilingDef {          \
    public:                                    \
        Struct()                               \
        {                                      \
            SimFinish(#Struct);                \
        }                                      \
        explicit Struct(void* data) : Struct() \
        {                                      \
            SetDataPtr(data);                  \
        }

#define TILING_DATA_FIELD_DEF(Type, name)                               \
public:                                                                 \
    void set_##name(Type simValue)                                      \
    {                                                                   \
        simValueOf##name = simValue;                                    \
        memcpy(SimData() + simOffsetOf##name, &simValue, sizeof(Type)); \
    }                                                                   \
    Type get_##name()                                                   \
    {                                                                   \
        return simValueOf##name;                                        \
    }                                                                   \
                                                                        \
private:                                                                \
    Type simValueOf##name = 0;                                          \
    size_t simOffsetOf##name = SimAdd(#Type, #name, sizeof(Type), 0);

#define TILING_DATA_FIELD_DEF_ARR(Type, count, name)                   \
public:                                                                \
    void set_##name(Type* simValues)                                   \
    {                                                                  \
        memmove(get_##name(), simValues, (count) * sizeof(Type));      \
    }                                                                  \
    Type* get_##name()                                                 \
    {                                                                  \
        return reinterpret_cast<Type*>(SimData() + simOffsetOf##name); \
    }                                                                  \
                                                                       \
private:                                                               \
    size_t simOffsetOf##name = SimAdd(#Type, #name, sizeof(Type), count);

#define TILING_DATA_FIELD_DEF_STRUCT(Struct, name) \
public:                                            \
    Struct name;                                   \
                                                   \
private:                                           \
    size_t simOffsetOf##name = SimAddStruct(#Struct, #name, name);

#define END_TILING_DATA_DEF \
    }                       \
    ;

#define REGISTER_TILING_DATA_CLASS(key, Struct) \
    [[maybe_unused]] static bool simLayout##key##Struct = ::simhost::RegisterTilingLayout(#key, Struct().SimLayout());
