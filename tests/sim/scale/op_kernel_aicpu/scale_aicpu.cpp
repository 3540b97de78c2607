#include "cpu_kernel.h"

namespace aicpu {
const char* const kOpType = "Scale";

class ScaleKernel : public CpuKernel {
public:
    uint32_t Compute(CpuKernelContext& context) override
    {
        auto* x = static_cast<double*>(context.Input(0)->GetData());
        auto* y = static_cast<double*>(context.Output(0)->GetData());
        const int64_t count = context.Input(0)->NumElements();
        const float factor = context.GetAttr("factor")->GetFloat();
        const std::string mistake = context.GetAttr("mistake")->GetString();
        for (int64_t index = mistake == "cpu skips" ? 1 : 0; index < count; ++index) {
            y[index] = x[index] * factor;
        }
        if (mistake == "cpu overruns") {
            y[count] = 0;
        } else if (mistake == "cpu underruns") {
            y[-1] = 0;
        } else if (mistake == "cpu writes input") {
            x[0] = 0;
        }
        return 0;
    }
};

REGISTER_CPU_KERNEL(kOpType, ScaleKernel);
} // namespace aicpu
