// The logging of host code in CANN 9.x. Its first argument names the operator, where that of opdev's is a status.
#pragma once

// Host code counts on the vendor's header to bring these.
#include <algorithm>
#include <cinttypes>
#include <cmath>
#include <map>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "exe_graph/runtime/shape.h"
#include "graph/utils/type_utils.h"
#include "securec.h"

namespace simhost {
void LogError(int status, const char* format, ...);

template <typename... Arguments>
void Ignore(const Arguments&...)
{
}
} // namespace simhost

#define OP_LOGE(subject, ...) ((void)(subject), ::simhost::LogError(ge::GRAPH_FAILED, __VA_ARGS__))
#define OP_LOGD(...) ::simhost::Ignore(__VA_ARGS__)
#define OP_LOGI OP_LOGD
#define OP_LOGW OP_LOGD

#define OP_CHECK_IF(condition, log, leave) \
    do {                                   \
        if (condition) {                   \
            log;                           \
            leave;                         \
        }                                  \
    } while (false)
#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer) \
    OP_CHECK_IF((pointer) == nullptr, OP_LOGE(context, "%s is null.", #pointer), return ge::GRAPH_FAILED)

namespace Ops::Base {
inline std::string ToString(ge::DataType type)
{
    return ge::TypeUtils::DataTypeToSerialString(type);
}

inline std::string ToString(const gert::Shape& shape)
{
    std::string text;
    for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) {
        text += (axis == 0 ? "" : ", ") + std::to_string(shape[axis]);
    }
    return "[" + text + "]";
}
} // namespace Ops::Base
