// The state of the simulated machine, and the record of the call in progress.
#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "device/device.h"
#include "host/platform.h"
#include "opdev/op_arg_def.h"
#include "opdev/op_log.h"

namespace simhost {
// As a float of any width this is large and finite, so it passes for neither a zero nor a NaN.
constexpr uint8_t kPoison = 0x7B;

enum class Mode { Run, Plan, TilingOnly };

struct Call {
    Mode mode = Mode::Run;
    uint32_t coreCount = 0; // reported in place of the chip's, unless 0
    std::vector<uint32_t> cores;
    opgen::device::Options options;
    uint32_t failingStep = 0; // counted from 1
    uint64_t seed = 0;        // of the order in which ranks take turns
    std::string traceFile;    // that each launch appends its trace to, unless empty

    uint32_t steps = 0;  // allocations and queued launches, any of which can fail in CANN
    bool cached = false; // the executor came from the cache
    std::optional<opgen::device::Fault> fault;
    std::vector<opgen::device::Fault> warnings;
    std::vector<std::string> launches; // JSON objects
    std::vector<std::string> builtins;
};

// Held by whatever changes the machine's state, since each rank has a thread of its own.
std::unique_lock<std::recursive_mutex> LockMachine();

Call& CurrentCall();

std::string Format(const char* format, ...) __attribute__((format(printf, 1, 2)));

// A status that CANN would return too. Whoever throws it has logged the reason.
struct Refusal {
    aclnnStatus status;
};
[[noreturn]] void Refuse(aclnnStatus status, const std::string& reason);
// For a mistake that CANN would let pass, with wrong results or worse.
[[noreturn]] void RaiseFault(const char* kind, const std::string& message, CallSite site = {"", 0});
aclnnStatus RecordFault(const opgen::device::Fault& fault);

// No exception may cross into an operator's code, which has a C interface.
template <typename Action>
aclnnStatus StatusOf(Action action)
{
    const auto lock = LockMachine();
    try {
        action();
        return ACLNN_SUCCESS;
    } catch (const Refusal& refusal) {
        return refusal.status;
    } catch (const opgen::device::Fault& fault) {
        return RecordFault(fault);
    }
}
} // namespace simhost
