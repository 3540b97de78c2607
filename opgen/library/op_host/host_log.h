// Errors of tiling and inference, for CANN's log.
#ifndef OPGEN_HOST_LOG_H
#define OPGEN_HOST_LOG_H

#include <cstdio>

#include "base/alog_pub.h"

namespace opcall {

inline void LogRefusal(const char* opType, const char* reason)
{
    // The symbol is weak, so it is null in a process that has not loaded CANN's log library.
    if (&AlogRecord != nullptr) {
        (void)AlogRecord(OP, DLOG_TYPE_DEBUG, DLOG_ERROR, "%s: %s.", opType, reason);
    } else {
        (void)std::fprintf(stderr, "[ERROR] %s: %s.\n", opType, reason);
    }
}

} // namespace opcall

#endif // OPGEN_HOST_LOG_H
