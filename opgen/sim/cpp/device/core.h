// The state of the launch in progress and of one AI Core.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "definedness.h"
#include "device.h"
#include "ordering.h"

namespace opgen::device {

constexpr int32_t kMaxEventIds = 8;
constexpr size_t kEventCodes = 64;

struct Buffer {
    enum State : uint8_t { kPlain, kFree, kHeld, kQueued, kRetired };

    Span span;
    State state = kPlain; // a TBuf's stays so until the pipe is reset
    uint32_t queue = 0;   // counted from 1
    uint32_t generation = 0;
    Call created;
    Call lastChange;
    // The event that EnQue or FreeTensor has set, and that DeQue or the next AllocTensor will wait for.
    uint8_t event = 0;
    int8_t eventId = -1;
    std::array<AccessLog, kAllPipes> reads;
    std::array<AccessLog, kAllPipes> writes;
};

struct Queue {
    TPosition source;
    TPosition target;
    int32_t depth;
    uint32_t firstBuffer;
    uint32_t bufferCount;
    uint32_t cursor = 0;
    std::vector<uint32_t> queued = {};
};

struct Flag {
    Clock signal;
    Call setBy;
};

struct MaskRegister {
    bool counting = false;
    Call countingSince;
    uint64_t words[2] = {UINT64_MAX, UINT64_MAX};
};

struct Atomic {
    Op op;
    Type type;
    Call setBy;
};

// It is large, so cores take turns with it and nothing clears it.
struct UnifiedBuffer {
    alignas(64) uint8_t bytes[kMaxUbBytes];
    Definedness definedness;
};

// What a core knows of the other ranks, and what it waits for.
struct Peer {
    std::vector<uint64_t> finished; // for each copy pipe of each core of each rank, its last access known to be over
    std::vector<Span> polled;       // the loads from its own window that nothing has changed since
    bool isWaiting = false;
};

struct Core {
    uint32_t index = 0;
    Call call; // the one in progress, or the last
    UnifiedBuffer* ub = nullptr;

    bool isGenerated = false; // by opgen, and so held to what every SoC allows
    bool pipeOpen = false;
    int64_t ubUsed = 0;
    std::vector<Buffer> buffers;
    std::vector<UbBuffer> ubMap; // since the last Reset
    size_t retiredBuffers = 0;   // the first ones, which an earlier TPipe or a Reset left behind
    std::vector<Queue> queues;
    std::unique_ptr<Buffer> loose; // all of UB, for the tensors that no InitBuffer laid out; made for the first
    int64_t ubPlaced = 0;          // the end of the highest tensor that the kernel gave an address

    Ordering ordering;
    std::array<std::array<std::optional<Flag>, kMaxEventIds>, kEventCodes> flags;
    std::array<uint8_t, kEventCodes> reservedEventIds = {};

    MaskRegister mask;
    std::optional<Atomic> atomic;
    std::optional<float> dequantScale;
    std::optional<uint64_t> accumulator;           // none if no sum is there, or one of undefined data
    std::optional<std::array<uint16_t, 4>> merged; // what the last MrgSort took of each list, if it was to stop
    std::map<uintptr_t, uint32_t> cachedLines;     // of the scalar unit: address -> when it was loaded

    std::unique_ptr<Peer> peer; // made at its first access to a window
    KernelMetaType kernelType = KERNEL_TYPE_AICORE;
    Call kernelTypeDeclaration;
    bool kernelTypeIsForKey = false;
    Call unmatchedKeyTest;
    bool keyMatched = false;
};

struct Session {
    const Launch* launch = nullptr;
    Options options;
    Result result;
    std::vector<uint32_t> phases; // for each core, the SyncAll calls that it has passed
    Site lastSite{nullptr, 0};    // of the last core that finished
};

extern Session session; // of the running rank
extern uint32_t runningRank;

// State of which each rank has its own.
template <typename T>
class PerRank {
public:
    T* operator->()
    {
        return &states_[runningRank];
    }

    T& operator*()
    {
        return states_[runningRank];
    }

private:
    T states_[kMaxRanks] = {};
};

extern Core* running;

// Starts a call on the running core.
Core& Enter(const char* name, Site site);

// Memory that lasts until the next call starts.
uint8_t* ScratchBytes(int64_t bytes);

template <typename T = uint8_t>
T* Scratch(int64_t count)
{
    return reinterpret_cast<T*>(ScratchBytes(count * static_cast<int64_t>(sizeof(T))));
}

// For a core that is about to wait for others.
void RequireCoreForEachBlock();

// Faults if the core's state would harm the next kernel.
void CheckCoreAtExit();

} // namespace opgen::device
