// Reporting what a kernel did wrong.
#pragma once

#include <cinttypes>
#include <string>

#include "opgen_kernel/runtime.h"

namespace opgen::device {

// An AscendC call that a kernel made.
struct Call {
    const char* name = nullptr;
    Site site{nullptr, 0};
};

// Unwinds a kernel once its fault is recorded.
struct Aborted {};

// Records a fault of the running core's current call, unless the launch has one already, and throws Aborted.
[[noreturn, gnu::cold, gnu::format(printf, 2, 3)]] void Fail(const char* kind, const char* format, ...);
[[noreturn, gnu::cold, gnu::format(printf, 3, 4)]] void FailAt(const Call& call, const char* kind, const char* format,
                                                               ...);
// Records a warning, once for each kind and line.
[[gnu::cold, gnu::format(printf, 2, 3)]] void Warn(const char* kind, const char* format, ...);

// "Add at add.cpp:12"
std::string Describe(const Call& call);

void RequireRange(const char* what, int64_t value, int64_t least, int64_t most);

} // namespace opgen::device
