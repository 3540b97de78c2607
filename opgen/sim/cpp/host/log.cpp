#include <cstdarg>
#include <cstdio>

#include "base/alog_pub.h"

int32_t AlogRecord(uint32_t moduleId, uint32_t, int32_t level, const char* format, ...)
{
    if (level == DLOG_ERROR) { // the least that CANN logs by default
        va_list arguments;
        va_start(arguments, format);
        std::printf("[ERROR] %s: ", moduleId == OP ? "OP" : "?");
        std::vprintf(format, arguments);
        std::printf("\n");
        va_end(arguments);
    }
    return 0;
}
