#pragma once

#include <map>
#include <string>
#include <vector>

// Host code counts on these, which the vendor's header puts in the global namespace.
using std::map;
using std::string;
using std::vector;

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
} // namespace fe
