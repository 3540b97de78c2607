// CANN's log. Here it goes to standard output, as it does with ASCEND_SLOG_PRINT_TO_STDOUT=1.
#pragma once

#include <cstdint>

#define DLOG_DEBUG 0x0
#define DLOG_INFO 0x1
#define DLOG_WARN 0x2
#define DLOG_ERROR 0x3

enum { DLOG_TYPE_DEBUG = 0, DLOG_TYPE_RUN = 1 };
enum { OP = 63 }; // the one module that operators log under

extern "C" int32_t AlogRecord(uint32_t moduleId, uint32_t logType, int32_t level, const char* format, ...)
    __attribute__((weak, format(printf, 4, 5)));

// 1 if messages of that level are logged.
inline int32_t AlogCheckDebugLevel(uint32_t, int32_t level)
{
    return level == DLOG_ERROR;
}
