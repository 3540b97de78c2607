// Runs the work of each rank as a coroutine.
#ifdef __APPLE__
#define _XOPEN_SOURCE 700
#define _DARWIN_C_SOURCE
#endif

#include "ranks.h"

#include <sys/mman.h>

#include <algorithm>
#include <random>

#include "core.h"

namespace opgen::device {
namespace {

constexpr size_t kStackBytes = 1 << 20;
constexpr size_t kGuardBytes = 1 << 16;

struct Rank {
    Coroutine coroutine;
    Session session;
    uint64_t weight = 0; // how often it gets a turn
    bool isDone = false;
    bool isStuck = false; // all of its cores wait, and no other rank has run since they were asked
};

const std::vector<std::function<void()>>* rankWork = nullptr;
std::vector<Rank> ranks;
ucontext_t worldContext;
std::mt19937_64 turns;
bool isHopeless = false;

void RunRank()
{
    (*rankWork)[runningRank]();
    ranks[runningRank].isDone = true;
}

// Null if all are done. If all are stuck, each in turn is told so.
Rank* NextRank()
{
    uint64_t total = 0;
    for (const Rank& rank : ranks) {
        total += rank.isDone || rank.isStuck ? 0 : rank.weight;
    }
    isHopeless = isHopeless || total == 0;
    uint64_t drawn = isHopeless ? 0 : DrawTurn(total);
    for (Rank& rank : ranks) {
        if (!rank.isDone && (isHopeless || (!rank.isStuck && drawn < rank.weight))) {
            return &rank;
        }
        drawn -= rank.isDone || rank.isStuck ? 0 : rank.weight;
    }
    return nullptr;
}

} // namespace

Coroutine::Coroutine() : stack_(mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))
{
    if (stack_ == MAP_FAILED) {
        throw std::bad_alloc();
    }
    mprotect(stack_, kGuardBytes, PROT_NONE);
}

Coroutine::~Coroutine()
{
    munmap(stack_, kStackBytes);
}

void Coroutine::Prepare(void (*function)(), ucontext_t& caller)
{
    getcontext(&context);
    context.uc_stack.ss_sp = stack_;
    context.uc_stack.ss_size = kStackBytes;
    context.uc_link = &caller;
    makecontext(&context, function, 0);
}

uint64_t DrawTurn(uint64_t count)
{
    return turns() % count;
}

bool GiveWayToRanks(bool isWaiting)
{
    if (ranks.empty()) {
        return !isWaiting;
    }
    for (Rank& rank : ranks) {
        rank.isStuck = isWaiting && rank.isStuck;
    }
    ranks[runningRank].isStuck = isWaiting;
    swapcontext(&ranks[runningRank].coroutine.context, &worldContext);
    return !isHopeless;
}

void RunRanks(const std::vector<std::function<void()>>& work, uint64_t seed)
{
    // Very unequal speeds let one rank get as far ahead as the flags allow.
    constexpr uint64_t kSpeeds = 3;
    constexpr uint64_t kSpeedBits = 5;
    turns.seed(seed);
    rankWork = &work;
    isHopeless = false;
    ranks = std::vector<Rank>(work.size());
    for (Rank& rank : ranks) {
        rank.weight = uint64_t{1} << kSpeedBits * DrawTurn(kSpeeds);
        rank.coroutine.Prepare(RunRank, worldContext);
    }
    while (Rank* rank = NextRank()) {
        runningRank = static_cast<uint32_t>(rank - ranks.data());
        std::swap(session, rank->session);
        swapcontext(&worldContext, &rank->coroutine.context);
        std::swap(session, rank->session);
        // Its last stores may be what the others wait for.
        for (Rank& other : ranks) {
            other.isStuck = other.isStuck && !rank->isDone;
        }
    }
    ranks.clear();
    runningRank = 0;
}

} // namespace opgen::device
