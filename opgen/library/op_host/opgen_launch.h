// What the stages of one launch share: the machine, the cores, the workspace and the first error.

#ifndef OPGEN_LAUNCH_H
#define OPGEN_LAUNCH_H

#include <cmath>

#include "graph/types.h"
#include "../op_kernel/opgen_core_split.h"

namespace opgen {
namespace {

inline uint64_t RoughRoot(uint64_t value)
{
    return static_cast<uint64_t>(std::sqrt(static_cast<double>(value)) + 0.5);
}

inline uint64_t BytesOf(ge::DataType type)
{
    return static_cast<uint64_t>(ge::GetSizeByDataType(type));
}

inline uint64_t MemoryCycles(uint64_t bytes, const Machine& machine)
{
    return Max(bytes / (machine.cores * MEMORY_BYTES_PER_CYCLE), 1);
}

class Launch {
public:
    Launch(const Machine& givenMachine, const Choices& givenChoices) : machine(givenMachine), choices(givenChoices) {}

    // That a stage may use.
    uint64_t MostCores() const
    {
        return choices.maxCores == AUTO ? machine.cores : Min(machine.cores, choices.maxCores);
    }

    // For work that would take one core so many cycles. Each core adds to the launch. It must save more than that, and
    // memory must be able to feed it.
    uint64_t CoresFor(uint64_t cycles, uint64_t readBytes) const
    {
        const uint64_t memory = MemoryCycles(readBytes, machine);
        const uint64_t fed = Max(CeilDiv(cycles + cycles / 2, memory), memory / (32 * CORE_START_CYCLES));
        const uint64_t worthwhile = Max(Min(RoughRoot(cycles / CORE_START_CYCLES), fed), 1);
        return choices.maxCores == AUTO ? Min(worthwhile, MostCores()) : MostCores();
    }

    bool BypassesL2(uint64_t movedBytes, bool isStreamed = true) const
    {
        return ShouldBypassL2(movedBytes, isStreamed, machine, choices);
    }

    // Splits a stage's tiles as the spec asks, and uses those cores.
    CoreSplitTiling Split(uint64_t tiles, uint64_t mostCores)
    {
        const CoreSplitTiling split = SplitTiles(tiles, mostCores, choices.coreSplit);
        Use(split.cores);
        return split;
    }

    void Use(uint64_t stageCores)
    {
        cores_ = Max(cores_, stageCores);
    }

    // Cores that wait for others must all start together.
    void StartTogether()
    {
        startsTogether_ = true;
    }

    // Returns an offset in the user workspace, on a line of GM.
    uint64_t Allocate(uint64_t bytes)
    {
        constexpr uint64_t MOST_BYTES = uint64_t{1} << 62;
        const uint64_t offset = workspaceBytes_;
        if (Require(bytes <= MOST_BYTES - offset, "the workspace would be too large")) {
            workspaceBytes_ += CeilTo(bytes, GM_LINE_BYTES);
        }
        return offset;
    }

    uint64_t Allocate(int64_t elements, uint64_t elementBytes)
    {
        uint64_t bytes = 0;
        return Allocate(__builtin_mul_overflow(elements, elementBytes, &bytes) ? UINT64_MAX : bytes);
    }

    // Returns the condition.
    bool Require(bool condition, const char* otherwise)
    {
        error_ = error_ == nullptr && !condition ? otherwise : error_;
        return condition;
    }

    bool RequireFit(bool fits)
    {
        return Require(fits, "the smallest tile does not fit in UB");
    }

    // The first, or null.
    const char* Error() const
    {
        return error_;
    }

    // Of the stage that has the most, and one even if no stage has work.
    uint32_t Cores() const
    {
        return static_cast<uint32_t>(cores_);
    }

    // Without the part that CANN keeps for itself.
    uint64_t WorkspaceBytes() const
    {
        return workspaceBytes_;
    }

    // Gives the cores to a gert::TilingContext.
    template <typename Context>
    auto SetCores(Context& context) const -> decltype(context.SetBlockDim(0))
    {
        constexpr uint32_t BATCH_MODE = 1;
        if (startsTogether_) {
            context.SetScheduleMode(BATCH_MODE);
        }
        return context.SetBlockDim(Cores());
    }

    Machine machine;
    Choices choices;

private:
    uint64_t cores_ = 1;
    uint64_t workspaceBytes_ = 0;
    bool startsTogether_ = false;
    const char* error_ = nullptr;
};

} // namespace
} // namespace opgen

#endif // OPGEN_LAUNCH_H
