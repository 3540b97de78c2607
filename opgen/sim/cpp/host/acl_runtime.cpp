// The acl runtime: devices whose streams finish their work at once, unless it waits for other ranks.
#include "host/acl_runtime.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>

#include "acl/acl.h"
#include "aclnn/aclnn_base.h"
#include "host/crashes.h"
#include "host/hccl.h"
#include "host/session.h"

namespace simhost {
namespace {
// A load on a chip without DataCopyPad may run this far past a tensor.
constexpr size_t kSlackBytes = 64;
// Poison for the whole of a huge allocation would make every page of it real.
constexpr size_t kMostPoisonBytes = 1 << 16;

std::map<uintptr_t, uint64_t> allocations;
bool initialised = false;
thread_local int32_t currentDevice = -1;
} // namespace

int32_t CurrentDevice()
{
    return currentDevice;
}

void AddDeviceMemory(const void* address, uint64_t bytes)
{
    const auto lock = LockMachine();
    allocations[reinterpret_cast<uintptr_t>(address)] = bytes;
}

void RemoveDeviceMemory(const void* address)
{
    const auto lock = LockMachine();
    allocations.erase(reinterpret_cast<uintptr_t>(address));
}

bool IsDeviceMemory(const void* address, uint64_t bytes)
{
    const auto lock = LockMachine();
    const auto begin = reinterpret_cast<uintptr_t>(address);
    const auto next = allocations.upper_bound(begin);
    return next != allocations.begin() && begin + bytes <= std::prev(next)->first + std::prev(next)->second;
}
} // namespace simhost

using namespace simhost;

aclError aclInit(const char*)
{
    CHECK_COND(!initialised, ACL_ERROR_REPEAT_INITIALIZE, "aclInit was called twice.");
    // A program written for a device cannot call sim_select_chip.
    if (const char* description = getenv("OPGEN_SIM_CHIP"); description != nullptr && Platform().chip.empty()) {
        SelectChip(description);
    }
    CHECK_COND(!Platform().chip.empty(), ACL_ERROR_INVALID_PARAM, "No simulated chip has been selected.");
    ReportFatalSignals();
    initialised = true;
    return ACL_SUCCESS;
}

aclError aclFinalize()
{
    initialised = false;
    return ACL_SUCCESS;
}

aclnnStatus aclnnInit(const char*)
{
    return ACLNN_SUCCESS;
}

aclnnStatus aclnnFinalize()
{
    return ACLNN_SUCCESS;
}

const char* aclrtGetSocName()
{
    return Platform().chip.c_str();
}

aclError aclrtSetDevice(int32_t deviceId)
{
    CHECK_COND(initialised, ACL_ERROR_RT_CONTEXT_NULL, "aclInit has not been called.");
    CHECK_COND(static_cast<uint32_t>(deviceId) < opgen::device::kMaxRanks, ACL_ERROR_RT_INVALID_DEVICEID,
               "There is no device %d.", deviceId);
    currentDevice = deviceId;
    return ACL_SUCCESS;
}

aclError aclrtResetDevice(int32_t deviceId)
{
    CHECK_COND(deviceId >= 0 && deviceId == currentDevice, ACL_ERROR_RT_INVALID_DEVICEID, "Device %d is not in use.",
               deviceId);
    currentDevice = -1;
    return ACL_SUCCESS;
}

aclError aclrtCreateStream(aclrtStream* stream)
{
    CHECK_COND(currentDevice >= 0, ACL_ERROR_RT_CONTEXT_NULL, "aclrtSetDevice has not been called.");
    CHECK_COND(stream != nullptr, ACL_ERROR_INVALID_PARAM, "stream is null.");
    *stream = new char;
    return ACL_SUCCESS;
}

aclError aclrtCtxGetCurrentDefaultStream(aclrtStream* stream)
{
    static char defaults[opgen::device::kMaxRanks];
    CHECK_COND(currentDevice >= 0, ACL_ERROR_RT_CONTEXT_NULL, "aclrtSetDevice has not been called.");
    CHECK_COND(stream != nullptr, ACL_ERROR_INVALID_PARAM, "stream is null.");
    *stream = &defaults[currentDevice];
    return ACL_SUCCESS;
}

aclError aclrtDestroyStream(aclrtStream stream)
{
    CHECK_COND(stream != nullptr, ACL_ERROR_INVALID_PARAM, "stream is null.");
    delete static_cast<char*>(stream);
    return ACL_SUCCESS;
}

aclError aclrtSynchronizeStream(aclrtStream)
{
    return currentDevice < 0 ? ACL_ERROR_RT_CONTEXT_NULL : FinishDeferred();
}

aclError aclrtMalloc(void** devPtr, size_t size, aclrtMemMallocPolicy)
{
    CHECK_COND(currentDevice >= 0, ACL_ERROR_RT_CONTEXT_NULL, "aclrtSetDevice has not been called.");
    CHECK_COND(devPtr != nullptr && size > 0, ACL_ERROR_INVALID_PARAM,
               "aclrtMalloc needs a pointer and a size above 0.");
    void* memory =
        mmap(nullptr, size + kSlackBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK_COND(memory != MAP_FAILED, ACL_ERROR_RT_MEMORY_ALLOCATION, "Cannot allocate %zu bytes.", size);
    memset(memory, kPoison, std::min(size, kMostPoisonBytes));
    AddDeviceMemory(memory, size);
    *devPtr = memory;
    return ACL_SUCCESS;
}

aclError aclrtFree(void* devPtr)
{
    const auto lock = LockMachine();
    const auto found = allocations.find(reinterpret_cast<uintptr_t>(devPtr));
    CHECK_COND(found != allocations.end(), ACL_ERROR_INVALID_PARAM, "aclrtFree was given no device allocation.");
    munmap(devPtr, found->second + kSlackBytes);
    allocations.erase(found);
    return ACL_SUCCESS;
}

aclError aclrtMemcpy(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind)
{
    const bool toDevice = kind == ACL_MEMCPY_HOST_TO_DEVICE || kind == ACL_MEMCPY_DEVICE_TO_DEVICE;
    const bool fromDevice = kind == ACL_MEMCPY_DEVICE_TO_HOST || kind == ACL_MEMCPY_DEVICE_TO_DEVICE;
    CHECK_COND(dst != nullptr && src != nullptr && count <= destMax, ACL_ERROR_INVALID_PARAM,
               "aclrtMemcpy was given a null pointer, or too small a destination.");
    CHECK_COND(IsDeviceMemory(dst, count) == toDevice && IsDeviceMemory(src, count) == fromDevice,
               ACL_ERROR_INVALID_PARAM, "aclrtMemcpy runs past an allocation, or its kind does not fit its pointers.");
    memcpy(dst, src, count);
    return ACL_SUCCESS;
}

aclError aclrtMemset(void* devPtr, size_t maxCount, int32_t value, size_t count)
{
    CHECK_COND(count <= maxCount && IsDeviceMemory(devPtr, count), ACL_ERROR_INVALID_PARAM,
               "aclrtMemset runs past an allocation.");
    memset(devPtr, value, count);
    return ACL_SUCCESS;
}
