// What the selected chip has and lacks.
#pragma once

#include <map>
#include <set>
#include <string>

#include "opgen_kernel/runtime.h"

namespace opgen::device {

constexpr int64_t kBlockBytes = 32;
constexpr int64_t kRepeatBytes = 256;

struct Chip {
    std::string name;
    int64_t vectorCores = 0;
    int64_t ubPhysical = 0;
    int64_t ubReported = 0;
    int64_t ubSafe = 0;
    int64_t systemWorkspace = 0;
    int64_t eventIds = 0;
    bool hasCopyPad = false;
    bool hasHardwareSync = false;
    bool saturates = false;
    bool flushesSubnormals = false;
    bool inexactDivision = false;
    bool fusesMultiplyAdd = false;
    bool nanIsUnequal = false;
    bool registerBased = false;
    uint64_t types[static_cast<size_t>(Op::kCount)] = {}; // a bit for each Type
    std::map<std::pair<Type, Type>, std::set<RoundMode>> casts;
};

extern Chip chip;

int64_t SizeOf(Type type);
const char* NameOf(Type type);
const char* NameOf(Op op);
const char* NameOf(RoundMode mode);
const char* NameOf(Pipe pipe);

void RequireType(Op op, Type type, Site site);
void RequireCast(Type source, Type target, RoundMode mode, Site site);

inline int64_t RoundUp(int64_t value, int64_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

} // namespace opgen::device
