// The macros that create an executor and queue work in it.
#pragma once

#include "opdev/op_executor.h"

// CANN's header does this too, so names can clash in the same way.
using namespace std;

namespace simhost {
aclnnStatus InferShape(const char* opType, CallSite site, std::initializer_list<ArgGroup> groups);
aclnnStatus QueueAiCore(const char* opType, CallSite site, aclOpExecutor* executor,
                        std::initializer_list<ArgGroup> groups);
} // namespace simhost

#define CREATE_EXECUTOR() UniqueExecutor(__func__)
#define INFER_SHAPE(opType, ...) ::simhost::InferShape(opType##OpTypeId(), {__FILE__, __LINE__}, {__VA_ARGS__})
#define ADD_TO_LAUNCHER_LIST_AICORE(opType, ...) \
    ::simhost::QueueAiCore(opType##OpTypeId(), {__FILE__, __LINE__}, executor, {__VA_ARGS__})
