// The simulated AI Cores as the host sees them. One launch runs at a time, but for those of several ranks.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace opgen::device {

// Chooses the chip for later launches, from the text of opgen.hardware.description.describe.
void SelectChip(const std::string& description);

enum class Role : uint8_t {
    kInput,     // may be read
    kOutput,    // undefined at first, and every byte must be written
    kInOut,     // may be read and written
    kWorkspace, // undefined at first; includes the system's part at its start
    kTiling,    // may be read; its size is what the tiling function filled
    kList,      // may be read; the shapes and addresses of a list's members
    kWindow,    // a rank's HCCL window, which every rank of its group may read and write
};

// A range of GM that the kernel may touch. Regions may overlap, as the input and output of a call in place do.
struct Region {
    std::string name;
    uint8_t* address = nullptr;
    uint64_t bytes = 0;
    Role role = Role::kInput;
};

struct Options {
    bool trace = false;
    // Skips arithmetic, copies and the checks on data. Only scalar accesses and the tiling data touch GM.
    bool timingOnly = false;
    // Takes the compiler to insert barriers between vector instructions, and the events of the scalar pipe.
    bool autoSync = false;
    // Takes each region to be followed by 512 bytes of padding: an access to the padding is a warning and has no effect.
    // So is a scalar read of unwritten UB, which cannot be followed to see whether it touches only padding lanes.
    bool paddedAllocations = false;
};

struct Launch {
    void (*entry)(uint8_t* const* arguments) = nullptr;
    std::vector<uint8_t*> arguments;
    uint32_t blockDim = 0;
    uint64_t tilingKey = 0;
    bool startsTogether = false; // the batch schedule mode
    std::vector<Region> regions;
    std::vector<uint32_t> cores; // if not empty, only these run, and outputs need not be complete
    Options options;
};

struct Fault {
    std::string kind;    // a short name, such as "gm-out-of-bounds"
    std::string message; // names the other party of a hazard, with its file and line
    std::string file;    // as the compiler was given it; empty if the kernel made no call at all
    uint32_t line = 0;
    int32_t core = -1; // -1 if the fault belongs to the whole launch
};

// One buffer that InitBuffer laid out.
struct UbBuffer {
    std::string position; // "VECIN", "VECOUT", "VECIN-VECOUT" or "VECCALC"
    bool queued = false;
    uint32_t slot = 0; // among the buffers of its queue
    uint32_t offset = 0;
    uint32_t bytes = 0;
    std::string file; // of the InitBuffer call
    uint32_t line = 0;
};

enum class TraceKind : uint8_t { kInstruction, kSetFlag, kWaitFlag, kBarrier, kSyncAll };

// One call in a core's program order. It has no implicit padding, so that numpy can view an array of them.
// Pipes are numbered as in pipe_t: S 0, V 1, MTE2 4, MTE3 5, ALL 6. Operands are dst, src0, src1; absent ones are -1.
struct TraceEvent {
    uint64_t gmOffset; // from the start of its region
    int64_t gmStride;  // bytes from the start of one row of a copy to the start of the next
    uint32_t rows;     // of a copy
    uint32_t rowBytes; // of a copy
    uint32_t repeats;  // of a vector instruction, by its widest operand
    uint32_t elements; // lanes that a vector instruction computes
    int32_t ubAddress[3];
    uint32_t blockStride[3];  // in 32-byte blocks
    uint32_t repeatStride[3]; // in 32-byte blocks; for a copy, from one row to the next
    uint32_t line;
    uint32_t core;
    uint16_t file;  // indexes Result::traceNames
    uint16_t name;  // indexes Result::traceNames: the AscendC function
    int16_t region; // indexes Launch::regions, or -1
    TraceKind kind;
    uint8_t pipe;      // that executes it: a flag's source for a set, and its target for a wait
    uint8_t otherPipe; // a flag's other end
    uint8_t eventId;
    uint8_t dtype;       // of dst, as in ge::DataType
    uint8_t sourceDtype; // of src0
    uint8_t bypassesL2;
    uint8_t atomic;
    uint8_t highLevel; // one event stands for all the instructions of a high-level call
    uint8_t reserved[5];
};
static_assert(sizeof(TraceEvent) == 96);

struct Result {
    std::optional<Fault> fault; // the first one; it ends the launch
    std::vector<Fault> warnings;
    std::vector<UbBuffer> ubMap; // the fullest that any core had
    std::vector<TraceEvent> trace;
    std::vector<std::string> traceNames;
};

// Runs a kernel to its end or to its first fault.
Result Run(const Launch& launch);

constexpr uint32_t kMaxRanks = 64;
constexpr uint64_t kClearedWindowBytes = 1 << 20; // at the start of a new window; the rest is undefined

// Forgets all accesses to windows, for a new group.
void ResetWindows(uint32_t ranks);

// Runs each rank's work side by side. Their launches give way to one another at accesses to the windows, by the seed.
void RunRanks(const std::vector<std::function<void()>>& work, uint64_t seed);

} // namespace opgen::device
