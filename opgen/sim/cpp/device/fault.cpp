#include "fault.h"

#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "core.h"

namespace opgen::device {

namespace {

Fault MakeFault(const Call& call, const char* kind, const char* format, va_list arguments)
{
    char text[1024];
    std::vsnprintf(text, sizeof(text), format, arguments);
    Fault fault;
    fault.kind = kind;
    fault.message = call.name == nullptr ? text : std::string(call.name) + ": " + text;
    fault.file = call.site.file == nullptr ? "" : call.site.file;
    fault.line = call.site.line;
    fault.core = running == nullptr ? -1 : static_cast<int32_t>(running->index);
    return fault;
}

[[noreturn]] void Abort(Fault fault)
{
    if (!session.result.fault) {
        session.result.fault = std::move(fault);
    }
    throw Aborted();
}

} // namespace

void Fail(const char* kind, const char* format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Fault fault = MakeFault(running == nullptr ? Call() : running->call, kind, format, arguments);
    va_end(arguments);
    Abort(std::move(fault));
}

void FailAt(const Call& call, const char* kind, const char* format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Fault fault = MakeFault(call, kind, format, arguments);
    va_end(arguments);
    Abort(std::move(fault));
}

void Warn(const char* kind, const char* format, ...)
{
    for (const Fault& warning : session.result.warnings) {
        if (warning.kind == kind && warning.line == running->call.site.line) {
            return;
        }
    }
    va_list arguments;
    va_start(arguments, format);
    session.result.warnings.push_back(MakeFault(running->call, kind, format, arguments));
    va_end(arguments);
}

std::string Describe(const Call& call)
{
    const char* slash = std::strrchr(call.site.file, '/');
    return std::string(call.name) + " at " + (slash == nullptr ? call.site.file : slash + 1) + ":" +
           std::to_string(call.site.line);
}

void RequireRange(const char* what, int64_t value, int64_t least, int64_t most)
{
    if (value < least || value > most) {
        Fail("bad-argument", "%s is %" PRId64 ", outside %" PRId64 " to %" PRId64, what, value, least, most);
    }
}

} // namespace opgen::device
