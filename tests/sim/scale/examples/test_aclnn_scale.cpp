#include <cstdio>

#include "acl/acl.h"
#include "aclnn_scale.h"

int main()
{
    float values[] = {1, 2};
    const int64_t shape[] = {2};
    void* data = nullptr;
    void* workspace = nullptr;
    uint64_t workspaceSize = 0;
    aclOpExecutor* executor = nullptr;
    if (aclInit(nullptr) || aclrtSetDevice(0) || aclrtMalloc(&data, sizeof(values), ACL_MEM_MALLOC_HUGE_FIRST) ||
        aclrtMemcpy(data, sizeof(values), values, sizeof(values), ACL_MEMCPY_HOST_TO_DEVICE)) {
        return 1;
    }
    aclTensor* tensor = aclCreateTensor(shape, 1, ACL_FLOAT, nullptr, 0, ACL_FORMAT_ND, shape, 1, data);
    if (aclnnScaleGetWorkspaceSize(tensor, 2.5, "", tensor, &workspaceSize, &executor) ||
        aclrtMalloc(&workspace, workspaceSize, ACL_MEM_MALLOC_HUGE_FIRST) ||
        aclnnScale(workspace, workspaceSize, executor, nullptr) ||
        aclrtMemcpy(values, sizeof(values), data, sizeof(values), ACL_MEMCPY_DEVICE_TO_HOST)) {
        return 2;
    }
    printf("%g %g\n", values[0], values[1]);
    return 0;
}
