// The state of the core that is running, and of its launch.
#pragma once

#include <array>
#include <deque>
#include <map>

#include "chip.h"
#include "device.h"

namespace opgen::device {

constexpr size_t kPipeCount = kAllPipes;
// For each pipe, how many of its instructions are known to have finished.
using Clock = std::array<uint64_t, kPipeCount>;

struct Access {
    int64_t begin;
    int64_t end;
    Pipe pipe;
    uint64_t number; // of the instruction, on its pipe
    bool writes;
    Site site;
};

struct Buffer {
    enum State : uint8_t { kPlain, kFree, kAllocated, kQueued };
    int64_t address;
    int64_t bytes;
    uint32_t queue; // counted from 1; 0 for a TBuf
    State state;
    Site changed; // where it came into that state
    uint32_t generation = 0;
    uint8_t event = 0; // that EnQue or FreeTensor set, and that the next owner waits for
    Clock released = {};
};

struct Queue {
    TPosition source;
    TPosition target;
    int32_t depth;
    std::vector<uint32_t> buffers;
    size_t next = 0;
    std::deque<uint32_t> waiting = {};
};

struct Flag {
    Clock clock;
    Site site;
};

struct Core {
    uint32_t index = 0;
    bool hasPipe = false;
    int64_t ubUsed = 0;
    std::vector<Buffer> buffers;
    std::vector<Queue> queues;
    Clock issued = {};
    std::array<Clock, kPipeCount> finished = {}; // as far as each pipe's next instruction can rely on
    std::map<std::pair<uint8_t, int32_t>, Flag> flags;
    std::set<std::pair<uint8_t, int32_t>> reservedIds;
    std::vector<Access> ubAccesses;
    std::vector<Access> gmAccesses;
    std::map<uintptr_t, Site> dirtyLines; // of the scalar unit's cache
    Site lastSite{"", 0};
    Site firstUndefinedRead{"", 0};
};

extern Core core;
extern const Launch* launch;
extern Result* result;

inline bool IsTimingOnly()
{
    return launch->options.timingOnly;
}

inline std::string Text(const std::string& text)
{
    return text;
}

inline std::string Text(int64_t number)
{
    return std::to_string(number);
}

inline std::string Text(Site site)
{
    return std::string(site.file) + ":" + std::to_string(site.line);
}

// Ends the launch.
template <typename... Parts>
[[noreturn]] void Fail(const char* kind, Site site, const Parts&... parts)
{
    throw Fault{kind, (Text(parts) + ...), site.file, site.line, static_cast<int32_t>(core.index)};
}

// pipes.cpp
void Issue(Pipe pipe, Site site);
Clock Signal(uint8_t event, int32_t id, Site site);
void Await(uint8_t event, int32_t id, const Clock& clock, Site site);
void Order(std::vector<Access>& log, const char* memory, int64_t begin, int64_t end, Pipe pipe, bool writes, Site site);
void CheckFlagsAtEnd();

// queues.cpp
void CheckQueuesAtEnd();

// trace.cpp
TraceEvent* Trace(TraceKind kind, Pipe pipe, const char* name, Site site); // null unless the launch is traced

} // namespace opgen::device
