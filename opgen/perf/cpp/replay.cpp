// Replays a trace on each core's four pipes. The scalar pipe issues every call in order, the others run theirs in
// order, and only flags and barriers make one wait for another. Times are microseconds.
#include <deque>
#include <utility>

#include "banks.h"
#include "memory.h"
#include "scalar_cache.h"

namespace opgen::perf {

using device::TraceEvent;
using device::TraceKind;

enum PipeIndex { kScalar, kVector, kLoad, kStore, kPipeCount };

// What the caller gets for each core.
struct CoreTimes {
    double end;
    double busy[kPipeCount];
    double conflicts; // the part of the vector pipe's time that bank conflicts added
    double memoryBytes;
};

namespace {

constexpr uint8_t kAllPipes = 6;
constexpr size_t kEventIds = 8;
constexpr uint32_t kBlockBytes = 32;

PipeIndex IndexOf(uint8_t pipe)
{
    return static_cast<PipeIndex>(pipe < 2 ? pipe : pipe - 2);
}

struct Pipe {
    std::deque<std::pair<uint64_t, double>> issued; // events, and when
    double free = 0;                                // when it can start another
    double drained = 0;                             // when the results of all that it has started are there
    double started = 0;                             // of the copy in progress
    int waits = 0;                                  // what that copy still waits for: its start, or shared rates
};

struct Core {
    std::vector<uint64_t> events;
    size_t next = 0;
    Pipe pipes[kPipeCount];
    std::queue<double> flags[kPipeCount][kPipeCount][kEventIds]; // when each was set, by source and target
    ScalarCache scalarCache;
    double stall = 0; // that bank conflicts will add to the next load
    bool isAtSync = false;
};

class Replay {
public:
    Replay(const TraceEvent* events, const Parameters& parameters, const double* cycles, CoreTimes* times,
           double* spans)
        : events_(events), is_(parameters), cycles_(cycles), times_(times), spans_(spans)
    {
    }

    void Run(uint64_t count, uint32_t coreCount)
    {
        cores_.resize(coreCount);
        for (uint64_t index = 0; index < count; ++index) {
            cores_[events_[index].core].events.push_back(index);
        }
        do {
            for (uint32_t core = 0; core < coreCount; ++core) {
                Advance(core);
            }
            while (Step()) {
            }
        } while (ReleaseSync());
        for (uint32_t core = 0; core < coreCount; ++core) {
            times_[core].end = Drained(cores_[core]);
        }
    }

private:
    using Start = std::pair<double, uint32_t>;

    static double Drained(const Core& core)
    {
        double time = 0;
        for (const Pipe& pipe : core.pipes) {
            time = std::max({time, pipe.free, pipe.drained});
        }
        return time;
    }

    // Takes the next thing that happens to any copy. False if none is left.
    bool Step()
    {
        const double start = starts_.empty() ? INFINITY : starts_.top().first;
        SharedRate& sooner = memory_.NextEnd() < l2_.NextEnd() ? memory_ : l2_;
        const double end = sooner.NextEnd();
        if (start < end) {
            const uint32_t copy = starts_.top().second;
            starts_.pop();
            StartCopy(copy, start);
        } else if (end < INFINITY) {
            EndCopy(sooner.Finish(), end);
        }
        return std::min(start, end) < INFINITY;
    }

    void StartCopy(uint32_t copy, double now)
    {
        Pipe& pipe = cores_[copy / kPipeCount].pipes[copy % kPipeCount];
        const TraceEvent& event = events_[pipe.issued.front().first];
        const double ubBytes = double(event.rows) * ((event.rowBytes + kBlockBytes - 1) / kBlockBytes * kBlockBytes);
        const double cycles = std::max({is_.copyCycles, event.rows * is_.rowCycles, ubBytes / is_.linkBytesPerCycle});
        const int64_t memoryBytes = cache_.Access(event, copy % kPipeCount == kStore);
        times_[event.core].memoryBytes += memoryBytes;
        pipe.started = now;
        pipe.free = now + cycles / is_.cyclesPerUs;
        pipe.waits = 1 + (memoryBytes > 0);
        l2_.Add(now, ubBytes, copy);
        if (memoryBytes > 0) {
            memory_.Add(now, memoryBytes, copy);
        }
    }

    void EndCopy(uint32_t copy, double now)
    {
        const auto index = static_cast<PipeIndex>(copy % kPipeCount);
        Pipe& pipe = cores_[copy / kPipeCount].pipes[index];
        if (--pipe.waits == 0) {
            pipe.free = std::max(pipe.free, now);
            const double latency = index == kStore ? is_.storeLatencyUs : is_.loadLatencyUs;
            Record(pipe.issued.front().first, index, std::max(pipe.started, pipe.drained), pipe.free + latency);
            pipe.drained = pipe.free + latency;
            pipe.issued.pop_front();
            Advance(copy / kPipeCount);
        }
    }

    // Each core tells the others through memory that it has come, and then reads that they all have.
    bool ReleaseSync()
    {
        double time = -1;
        for (const Core& core : cores_) {
            time = core.isAtSync ? std::max(time, Drained(core)) : time;
        }
        for (Core& core : cores_) {
            if (core.isAtSync) {
                core.isAtSync = false;
                core.pipes[kScalar].free = time + is_.storeLatencyUs + is_.loadLatencyUs;
                ++core.next;
            }
        }
        return time >= 0;
    }

    // Runs a core until it has ended, or waits for a copy or for the other cores.
    void Advance(uint32_t index)
    {
        Core& core = cores_[index];
        for (bool moved = true; moved;) {
            moved = false;
            while (Issue(core)) {
                moved = true;
            }
            for (PipeIndex pipe : {kVector, kLoad, kStore}) {
                while (Execute(index, pipe)) {
                    moved = true;
                }
            }
        }
    }

    bool Issue(Core& core)
    {
        if (core.next == core.events.size()) {
            return false;
        }
        const uint64_t index = core.events[core.next];
        const TraceEvent& event = events_[index];
        double& now = core.pipes[kScalar].free;
        if (event.pipe == kAllPipes) {
            if (std::any_of(core.pipes, core.pipes + kPipeCount, [](const Pipe& p) { return !p.issued.empty(); })) {
                return false;
            }
            now = Drained(core);
            core.isAtSync = event.kind == TraceKind::kSyncAll;
            core.next += !core.isAtSync;
            return !core.isAtSync;
        }
        if (IndexOf(event.pipe) != kScalar) {
            const double own = IndexOf(event.pipe) == kVector ? 0 : cycles_[index];
            const double issuing = std::max(is_.issueCycles, own) / is_.cyclesPerUs;
            now += issuing;
            times_[event.core].busy[kScalar] += issuing;
            core.pipes[IndexOf(event.pipe)].issued.emplace_back(index, now);
        } else if (event.kind == TraceKind::kInstruction) {
            const double wait = core.scalarCache.Wait(event, now, is_.loadLatencyUs);
            const double start = now;
            now += (is_.scalarAccessCycles + cycles_[index]) / is_.cyclesPerUs + wait;
            Record(index, kScalar, start, now);
        } else if (!Synchronise(core, event, core.pipes[kScalar])) {
            return false;
        }
        ++core.next;
        return true;
    }

    bool Execute(uint32_t coreIndex, PipeIndex which)
    {
        Core& core = cores_[coreIndex];
        Pipe& pipe = core.pipes[which];
        if (pipe.issued.empty() || pipe.waits > 0) {
            return false;
        }
        const auto [index, issuedAt] = pipe.issued.front();
        const TraceEvent& event = events_[index];
        pipe.free = std::max(pipe.free, issuedAt);
        if (event.kind != TraceKind::kInstruction) {
            if (!Synchronise(core, event, pipe)) {
                return false;
            }
        } else if (which == kVector) {
            Compute(core, index, pipe);
        } else {
            pipe.waits = 1;
            starts_.emplace(pipe.free + (which == kLoad ? std::exchange(core.stall, 0) : 0),
                            coreIndex * kPipeCount + which);
            return false;
        }
        pipe.issued.pop_front();
        return true;
    }

    void Compute(Core& core, uint64_t index, Pipe& pipe)
    {
        const TraceEvent& event = events_[index];
        const double least = cycles_[index];
        const double cycles = std::max(least, event.repeats * banks_.CyclesPerRepeat(event));
        const double start = pipe.free;
        const double conflicts = (cycles - least) / is_.cyclesPerUs;
        pipe.drained = pipe.free += (is_.vectorCallCycles + cycles) / is_.cyclesPerUs;
        core.stall += conflicts * is_.stallShare;
        times_[event.core].conflicts += conflicts;
        Record(index, kVector, start, pipe.free);
    }

    // False while the flag that it waits for has not been set.
    static bool Synchronise(Core& core, const TraceEvent& event, Pipe& pipe)
    {
        const auto flag = [&](uint8_t source, uint8_t target) -> std::queue<double>& {
            return core.flags[IndexOf(source)][IndexOf(target)][event.eventId];
        };
        if (event.kind == TraceKind::kBarrier) {
            pipe.free = std::max(pipe.free, pipe.drained);
        } else if (event.kind == TraceKind::kSetFlag) {
            flag(event.pipe, event.otherPipe).push(std::max(pipe.free, pipe.drained));
        } else {
            std::queue<double>& sets = flag(event.otherPipe, event.pipe);
            if (sets.empty()) {
                return false;
            }
            pipe.free = std::max(pipe.free, sets.front());
            sets.pop();
        }
        return true;
    }

    void Record(uint64_t index, PipeIndex pipe, double begin, double end)
    {
        times_[events_[index].core].busy[pipe] += end - begin;
        if (spans_ != nullptr) {
            spans_[2 * index] = begin;
            spans_[2 * index + 1] = end;
        }
    }

    const TraceEvent* events_;
    const Parameters& is_;
    const double* cycles_;
    CoreTimes* times_;
    double* spans_;
    std::vector<Core> cores_;
    Banks banks_{is_};
    Cache cache_{is_};
    SharedRate memory_{is_.gmBytesPerUs};
    SharedRate l2_{is_.l2BytesPerUs};
    std::priority_queue<Start, std::vector<Start>, std::greater<>> starts_;
};

} // namespace
} // namespace opgen::perf

// `cycles` has each vector instruction's own work, and for any other call the scalar unit's work that comes with it.
// `spans`, unless null, receives each instruction's begin and end.
extern "C" void replay(const opgen::device::TraceEvent* events, uint64_t count, uint32_t cores,
                       const opgen::perf::Parameters* parameters, const double* cycles, opgen::perf::CoreTimes* times,
                       double* spans)
{
    opgen::perf::Replay(events, *parameters, cycles, times, spans).Run(count, cores);
}
