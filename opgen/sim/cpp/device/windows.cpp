#include "windows.h"

#include <set>

#include "global_memory.h"
#include "operands.h"
#include "range_map.h"
#include "ranks.h"

namespace opgen::device {
namespace {

using Knowledge = std::vector<uint64_t>;

constexpr int64_t kFlagBytes = 32;
constexpr int kIdleLoads = 3; // of the same unchanged bytes, after which a core is taken to wait

struct WindowAccess {
    uint32_t rank;
    uint32_t core;
    Pipe pipe;
    uint64_t time; // the launch of its rank, and then the epoch of its pipe
    Call call;
    std::shared_ptr<const Knowledge> released; // if it is a flag

    bool operator==(const WindowAccess&) const
    {
        return false;
    }
};

struct RankHistory {
    uint64_t launches = 0;
    Knowledge atStart; // of the launch in progress
    Knowledge atEnd;
};

RangeMap<WindowAccess> windowWrites;
RangeMap<std::vector<WindowAccess>> windowReads; // since the last write
std::vector<RankHistory> histories;
std::set<Peer*> pollers;

size_t IndexOf(uint32_t rank, uint32_t core, Pipe pipe)
{
    return (rank * chip.vectorCores + core) * 2 + (pipe == kStorePipe);
}

uint64_t TimeOf(uint32_t epoch)
{
    return histories[runningRank].launches << 32 | epoch;
}

void Learn(Knowledge& known, const Knowledge& more)
{
    std::transform(known.begin(), known.end(), more.begin(), known.begin(),
                   [](uint64_t left, uint64_t right) { return std::max(left, right); });
}

Peer& RunningPeer()
{
    RequireCoreForEachBlock();
    if (!running->peer) {
        running->peer = std::make_unique<Peer>();
        running->peer->finished = histories[runningRank].atStart;
    }
    return *running->peer;
}

// All that is over when the next instruction of this pipe starts.
Knowledge& KnownTo(Pipe pipe)
{
    Knowledge& known = RunningPeer().finished;
    for (const Pipe own : {kLoadPipe, kStorePipe}) {
        known[IndexOf(runningRank, running->index, own)] = TimeOf(running->ordering.Finished(own, pipe));
    }
    return known;
}

WindowAccess Now(Pipe pipe)
{
    if (pipe == kScalarPipe) {
        Fail("unsupported", "the scalar cache would hide other ranks' writes to a window; use a copy");
    }
    return {runningRank, running->index, pipe, TimeOf(running->ordering.Epoch(pipe)), running->call, nullptr};
}

// The windows are the last regions of a launch, in the order of their ranks.
uint32_t OwnerOf(size_t region)
{
    return static_cast<uint32_t>(region + histories.size() - session.launch->regions.size());
}

void RequireOver(const WindowAccess& earlier, bool earlierWrites, size_t region, const Span& part, Pipe pipe,
                 bool writes)
{
    if (earlier.time <= KnownTo(pipe)[IndexOf(earlier.rank, earlier.core, earlier.pipe)]) {
        return;
    }
    if (earlier.rank == runningRank && earlier.core == running->index) {
        ReportHazard(earlier.pipe, earlier.call, earlierWrites, pipe, writes, DescribeGm(region, part).c_str());
    }
    Fail("rank-race", "rank %u %s %s, which core %u of rank %u %s in %s, with no flag between them", runningRank,
         writes ? "writes" : "reads", DescribeGm(region, part).c_str(), earlier.core, earlier.rank,
         earlierWrites ? "writes" : "reads", Describe(earlier.call).c_str());
}

} // namespace

void ResetWindows(uint32_t ranks)
{
    windowWrites.Clear();
    windowReads.Clear();
    pollers.clear();
    const Knowledge nothing(IndexOf(ranks, 0, kLoadPipe));
    histories.assign(ranks, {0, nothing, nothing});
}

void GiveWayAtWindow(size_t region, const Span& span, bool writes)
{
    if (session.launch->regions[region].role != Role::kWindow) {
        return;
    }
    Peer& peer = RunningPeer();
    if (writes || OwnerOf(region) != runningRank) {
        peer.polled.clear();
    } else {
        peer.polled.push_back(span);
        pollers.insert(&peer);
        const auto isSame = [&](const Span& other) { return other.begin == span.begin && other.end == span.end; };
        peer.isWaiting = std::count_if(peer.polled.begin(), peer.polled.end(), isSame) > kIdleLoads;
    }
    GiveWay();
    if (peer.isWaiting) {
        Fail("deadlock", "rank %u waits for %s, which no rank will write", runningRank,
             DescribeGm(region, span).c_str());
    }
}

void RecordWindowRead(size_t region, const Span& span, Pipe pipe, std::vector<Span>& unwritten)
{
    const WindowAccess now = Now(pipe);
    int64_t next = std::max<int64_t>(span.begin, SpanOf(session.launch->regions[region]).begin + kClearedWindowBytes);
    windowWrites.ForEach(span, [&](const Span& part, const WindowAccess& write) {
        if (write.released && OwnerOf(region) == runningRank) {
            Learn(RunningPeer().finished, *write.released);
        } else {
            RequireOver(write, true, region, part, pipe, false);
        }
        if (part.begin > next) {
            unwritten.push_back({next, part.begin});
        }
        next = std::max(next, part.end);
    });
    if (next < span.end) {
        unwritten.push_back({next, span.end});
    }
    // A core's later read stands for its earlier ones.
    std::vector<std::pair<Span, std::vector<WindowAccess>>> parts = {{span, {}}};
    windowReads.ForEach(span, [&](const Span& part, const auto& reads) { parts.emplace_back(part, reads); });
    for (auto& [part, reads] : parts) {
        const auto isOwn = [&](const WindowAccess& read) { return read.rank == now.rank && read.core == now.core; };
        reads.erase(std::remove_if(reads.begin(), reads.end(), isOwn), reads.end());
        reads.push_back(now);
        windowReads.Assign(part, reads);
    }
}

void RecordWindowWrite(size_t region, const Span& span, Pipe pipe)
{
    WindowAccess now = Now(pipe);
    const bool isFlag = OwnerOf(region) != runningRank && span.Size() <= kFlagBytes;
    windowWrites.ForEach(
        span, [&](const Span& part, const WindowAccess& write) { RequireOver(write, true, region, part, pipe, true); });
    windowReads.ForEach(span, [&](const Span& part, const std::vector<WindowAccess>& reads) {
        for (const WindowAccess& read : reads) {
            if (!isFlag || read.rank != OwnerOf(region)) {
                RequireOver(read, false, region, part, pipe, true);
            }
        }
    });
    if (isFlag) {
        now.released = std::make_shared<const Knowledge>(KnownTo(pipe));
    }
    windowWrites.Assign(span, now);
    windowReads.Assign(span, {});
    for (Peer* peer : pollers) {
        if (std::any_of(peer->polled.begin(), peer->polled.end(), [&](const Span& each) { return each.Meets(span); })) {
            peer->polled.clear();
            peer->isWaiting = false;
        }
    }
}

void EndCoreForWindows()
{
    if (running->peer) {
        pollers.erase(running->peer.get());
        Learn(histories[runningRank].atEnd, running->peer->finished);
    }
}

void EndLaunchForWindows()
{
    if (runningRank < histories.size()) {
        RankHistory& history = histories[runningRank];
        const auto own = history.atEnd.begin() + IndexOf(runningRank, 0, kLoadPipe);
        std::fill(own, own + IndexOf(1, 0, kLoadPipe), TimeOf(UINT32_MAX));
        history.atStart = history.atEnd;
        ++history.launches;
    }
}

} // namespace opgen::device
