// The older names of CANN's log.
#pragma once

#include "base/alog_pub.h"

#define CheckLogLevel AlogCheckDebugLevel
#define dlog_error(moduleId, ...) AlogRecord(moduleId, DLOG_TYPE_DEBUG, DLOG_ERROR, __VA_ARGS__)
#define dlog_warn(moduleId, ...) AlogRecord(moduleId, DLOG_TYPE_DEBUG, DLOG_WARN, __VA_ARGS__)
#define dlog_info(moduleId, ...) AlogRecord(moduleId, DLOG_TYPE_DEBUG, DLOG_INFO, __VA_ARGS__)
#define dlog_debug(moduleId, ...) AlogRecord(moduleId, DLOG_TYPE_DEBUG, DLOG_DEBUG, __VA_ARGS__)
