// What REG_OP has registered.
#pragma once

#include <optional>

#include "host/registry.h"

namespace simhost {
struct GraphTensor {
    std::string name;
    ops::Option option;
    std::string types; // as written

    bool Allows(ge::DataType type) const;
};

struct GraphAttr {
    std::string name;
    std::string type;
    std::optional<AttrValue> fallback;
};

struct GraphPrototype {
    std::vector<GraphTensor> inputs;
    std::vector<GraphTensor> outputs;
    std::vector<GraphAttr> attrs;
};

// Refuses an operator that has none, and faults if it disagrees with the OpDef.
const GraphPrototype& PrototypeOf(const Operator& definition);
} // namespace simhost
