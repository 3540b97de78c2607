// How the cores of several ranks take turns.
#pragma once

#include <ucontext.h>

#include <cstdint>

namespace opgen::device {

// A function with a stack of its own.
class Coroutine {
public:
    Coroutine();
    Coroutine(const Coroutine&) = delete;
    ~Coroutine();

    // When the function returns, `caller` goes on.
    void Prepare(void (*function)(), ucontext_t& caller);

    ucontext_t context;

private:
    void* stack_;
};

// From a core to its launch, which may run other cores, or give way to other ranks, before it goes on.
void GiveWay();

// From a launch to the other ranks. False if none of them can go on either.
bool GiveWayToRanks(bool isWaiting);

// From 0 to count - 1, by the seed of the ranks.
uint64_t DrawTurn(uint64_t count);

} // namespace opgen::device
