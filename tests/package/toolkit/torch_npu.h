// Stands in for what the binding uses of PyTorch, torch_npu and acl. Work is launched on another thread.
#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <thread>
#include <utility>

#define TORCH_CHECK(condition, ...) ((condition) ? void() : throw std::runtime_error(#condition))

using aclrtStream = void*;
using aclError = int;
enum { ACL_SUCCESS, ACL_FORMAT_ND, ACL_FORMAT_NCHW, ACL_FORMAT_NHWC, ACL_FORMAT_NCDHW };

inline aclrtStream currentStream = nullptr;
inline thread_local aclrtStream limitedBy = nullptr;

inline aclError aclrtUseStreamResInCurrentThread(aclrtStream stream)
{
    limitedBy = stream;
    return ACL_SUCCESS;
}

namespace at {
struct Device {};
struct Tensor {};
} // namespace at

namespace c10 {
enum class DispatchKey { PrivateUse1 };
struct DeviceGuard {
    explicit DeviceGuard(at::Device) {}
};
} // namespace c10

namespace c10_npu {
struct NPUStream {
    aclrtStream stream(bool) const { return currentStream; }
};

inline NPUStream getCurrentNPUStream() { return {}; }

inline bool check_enqueue_need_use(aclrtStream stream)
{
    thread_local aclrtStream last = nullptr;
    return std::exchange(last, stream) != stream;
}

inline bool check_dequeue_need_use(aclrtStream stream)
{
    thread_local aclrtStream last = nullptr;
    return std::exchange(last, stream) != stream;
}
} // namespace c10_npu

namespace at_npu::native {
inline int64_t get_npu_format(const at::Tensor&) { return ACL_FORMAT_ND; }

struct OpCommand {
    static void RunOpApi(const char*, const std::function<int()>& work) { std::thread(work).join(); }
};
} // namespace at_npu::native
