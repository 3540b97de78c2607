// The executors that CANN keeps, to run again for a later call with the same key.
#pragma once

#include "host/executor.h"

namespace simhost {
// Gives a new executor the key and the tensors of the aclnn call that this thread is in, if it is in one.
void TakeCallKey(Executor& executor);

// Whether the executor's work reaches the caller's memory only through the tensors in its key.
bool CanMove(const Executor& executor);

// For an executor that has run. It does nothing if CANN would not keep it.
void KeepForLaterCalls(const std::shared_ptr<Executor>& executor);

// Runs the kept work of an executor that came from the cache, on the addresses of its own call.
void RunCached(const Executor& executor, uint8_t* workspace, uint64_t workspaceSize);
} // namespace simhost
