#include <algorithm>

#include "cpu_kernel.h"

namespace aicpu {
const char* const kOpType = "Reverse";

class ReverseKernel : public CpuKernel {
public:
    uint32_t Compute(CpuKernelContext& context) override
    {
        for (uint32_t member = 0; member < context.GetInputsSize(); ++member) {
            const Tensor* x = context.Input(member);
            const Tensor* y = context.Output(context.GetOutputsSize() - 1 - member);
            std::copy_n(static_cast<float*>(x->GetData()), x->NumElements(), static_cast<float*>(y->GetData()));
        }
        return 0;
    }
};

REGISTER_CPU_KERNEL(kOpType, ReverseKernel);
} // namespace aicpu
