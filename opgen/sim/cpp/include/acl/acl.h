#pragma once

#include "acl/acl_rt.h"

extern "C" {
aclError aclInit(const char* configPath);
aclError aclFinalize();
// The errors logged since the last call of this function, or null.
const char* aclGetRecentErrMsg();
}
