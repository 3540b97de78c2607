// Logging, and the checks that log. Only OP_LOGE reaches aclGetRecentErrMsg.
#pragma once

#include "aclnn/acl_meta.h"
#include "opdev/op_errno.h"

namespace simhost {
void LogError(int status, const char* format, ...) __attribute__((format(printf, 2, 3)));
// Drops a message, once the compiler has checked its format.
void LogNothing(const char* format, ...) __attribute__((format(printf, 1, 2)));
} // namespace simhost

#define OP_LOGE(status, format, ...) ::simhost::LogError(status, "" format, ##__VA_ARGS__)
#define OP_LOGE_WITHOUT_REPORT(status, format, ...) ::simhost::LogNothing("%d" format, status, ##__VA_ARGS__)
#define OP_LOGW(format, ...) ::simhost::LogNothing("" format, ##__VA_ARGS__)
#define OP_LOGI(format, ...) ::simhost::LogNothing("" format, ##__VA_ARGS__)
#define OP_LOGD(format, ...) ::simhost::LogNothing("" format, ##__VA_ARGS__)

#define OP_CHECK(condition, log, leave) \
    do {                                \
        if (!(condition)) {             \
            log;                        \
            leave;                      \
        }                               \
    } while (false)
#define CHECK_RET(condition, result) OP_CHECK(condition, , return result)
#define CHECK_COND(condition, status, ...) OP_CHECK(condition, OP_LOGE(status, __VA_ARGS__), return status)
#define OP_CHECK_NOTNULL(value) CHECK_COND((value) != nullptr, ACLNN_ERR_INNER_NULLPTR, "%s is null.", #value)
#define CHECK_RET_CODE(call, ...)                                       \
    do {                                                                \
        const aclnnStatus simStatus = (call);                           \
        CHECK_COND(simStatus == ACLNN_SUCCESS, simStatus, __VA_ARGS__); \
    } while (false)
