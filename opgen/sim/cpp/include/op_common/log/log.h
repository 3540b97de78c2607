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

#include "base/err_msg.h"
#include "exe_graph/runtime/shape.h"
#include "graph/utils/type_utils.h"
#include "securec.h"

namespace simhost {
void LogError(int status, const char* format, ...);

template <typename... Details>
void LogInvalid(const char* what, const Details&... details)
{
    std::ostringstream text;
    ((text << "; " << details), ...);
    LogError(ge::GRAPH_FAILED, "Invalid %s%s", what, text.str().c_str());
}
} // namespace simhost

#define OP_LOGE(subject, ...) ((void)(subject), ::simhost::LogError(ge::GRAPH_FAILED, __VA_ARGS__))
#define OP_LOGE_WITHOUT_REPORT OP_LOGE
#define D_OP_LOGE OP_LOGE
#define OP_LOGW SIM_DROP
#define OP_LOGI SIM_DROP
#define OP_LOGD SIM_DROP
#define D_OP_LOGW SIM_DROP
#define D_OP_LOGI SIM_DROP
#define D_OP_LOGD SIM_DROP

// After the operator come the parameter, what it was, and what it should be or why it is wrong.
#define SIM_LOG_INVALID(what, subject, ...) ((void)(subject), ::simhost::LogInvalid(what, __VA_ARGS__))
#define OP_LOGE_FOR_INVALID_ARGUMENT_WITH_REASON(...) SIM_LOG_INVALID("argument", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIG(...) SIM_LOG_INVALID("config", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIGS_WITH_REASON(...) SIM_LOG_INVALID("configs", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIG_WITH_REASON(...) SIM_LOG_INVALID("config", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE(...) SIM_LOG_INVALID("dtype", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPES_WITH_REASON(...) SIM_LOG_INVALID("dtypes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE_WITH_REASON(...) SIM_LOG_INVALID("dtype", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT(...) SIM_LOG_INVALID("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMATS_WITH_REASON(...) SIM_LOG_INVALID("formats", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT_WITH_REASON(...) SIM_LOG_INVALID("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE(...) SIM_LOG_INVALID("list size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE_WITH_REASON(...) SIM_LOG_INVALID("list size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE(...) SIM_LOG_INVALID("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM(...) SIM_LOG_INVALID("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIMS_WITH_REASON(...) SIM_LOG_INVALID("ranks", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM_WITH_REASON(...) SIM_LOG_INVALID("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE(...) SIM_LOG_INVALID("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZES_WITH_REASON(...) SIM_LOG_INVALID("sizes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE_WITH_REASON(...) SIM_LOG_INVALID("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPES_WITH_REASON(...) SIM_LOG_INVALID("shapes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON(...) SIM_LOG_INVALID("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_STRIDE(...) SIM_LOG_INVALID("stride", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUM(...) SIM_LOG_INVALID("tensor count", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUMS_WITH_REASON(...) SIM_LOG_INVALID("tensor counts", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE(...) SIM_LOG_INVALID("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUES_WITH_REASON(...) SIM_LOG_INVALID("values", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE_WITH_REASON(...) SIM_LOG_INVALID("value", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR(...) SIM_LOG_INVALID("attr", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR_SIZE(...) SIM_LOG_INVALID("attr size", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT(...) SIM_LOG_INVALID("input", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_DTYPE(...) SIM_LOG_INVALID("input dtype", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_FORMAT(...) SIM_LOG_INVALID("input format", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_SHAPE(...) SIM_LOG_INVALID("input shape", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_SHAPESIZE(...) SIM_LOG_INVALID("input size", __VA_ARGS__)

#define likely(condition) (condition)
#define unlikely(condition) (condition)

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
inline std::string GetOpInfo(const std::string& name)
{
    return name;
}

template <typename Context>
auto GetOpInfo(Context* context) -> decltype(std::string(context->GetNodeName()))
{
    return context == nullptr ? "nil" : context->GetNodeName();
}

inline const char* GetSafeStr(const std::string& text)
{
    return text.c_str();
}

inline std::string ToString(ge::Format format)
{
    return ge::TypeUtils::FormatToSerialString(format);
}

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
