// CANN builds an AI CPU task once, with its dtypes and attrs, and uses it for every later launch with the same key.
#pragma once

#include "host/node.h"

namespace simhost {
// Faults if the launch would get the task of an earlier one that differs from it. The attrs are as the l0op passed them.
void CheckTaskReuse(const Node& node, const std::vector<AttrValue>& attrs);
} // namespace simhost
