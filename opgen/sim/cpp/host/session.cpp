#include "host/session.h"

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "acl/acl.h"
#include "aclnn_kernels/common/op_error_check.h"

namespace simhost {
namespace {
std::string errorLog;

std::string FormatList(const char* format, va_list arguments)
{
    char* text = nullptr;
    if (vasprintf(&text, format, arguments) < 0) {
        return format;
    }
    std::string result = text;
    free(text);
    return result;
}
} // namespace

std::unique_lock<std::recursive_mutex> LockMachine()
{
    static std::recursive_mutex mutex;
    return std::unique_lock(mutex);
}

Call& CurrentCall()
{
    static Call call;
    return call;
}

std::string Format(const char* format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    std::string text = FormatList(format, arguments);
    va_end(arguments);
    return text;
}

void LogError(int, const char* format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const auto lock = LockMachine();
    errorLog += FormatList(format, arguments) + "\n";
    va_end(arguments);
}

void LogNothing(const char*, ...) {}

bool IsNull(const void* argument, const char* name)
{
    if (argument == nullptr) {
        OP_LOGE(ACLNN_ERR_PARAM_NULLPTR, "%s is null.", name);
    }
    return argument == nullptr;
}

void Refuse(aclnnStatus status, const std::string& reason)
{
    OP_LOGE(status, "%s", reason.c_str());
    throw Refusal{status};
}

void RaiseFault(const char* kind, const std::string& message, CallSite site)
{
    throw opgen::device::Fault{kind, message, site.file, static_cast<uint32_t>(site.line)};
}

aclnnStatus RecordFault(const opgen::device::Fault& fault)
{
    if (!CurrentCall().fault) {
        CurrentCall().fault = fault;
    }
    // A program that knows only the acl API has no other way to show it.
    fprintf(stderr, "%s:%u: %s: %s\n", fault.file.c_str(), fault.line, fault.kind.c_str(), fault.message.c_str());
    OP_LOGE(ACLNN_ERR_RUNTIME_ERROR, "%s", fault.message.c_str());
    return ACLNN_ERR_RUNTIME_ERROR;
}
} // namespace simhost

const char* aclGetRecentErrMsg()
{
    thread_local std::string recent;
    const auto lock = simhost::LockMachine();
    recent = simhost::errorLog;
    simhost::errorLog.clear();
    return recent.empty() ? nullptr : recent.c_str();
}

namespace ge {
AscendString::AscendString(const char* text) : text_(strdup(text == nullptr ? "" : text)) {}

AscendString& AscendString::operator=(const AscendString& other)
{
    char* copy = strdup(other.text_);
    free(text_);
    text_ = copy;
    return *this;
}

AscendString::~AscendString()
{
    free(text_);
}
} // namespace ge
