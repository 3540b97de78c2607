#include "kernel_operator.h"
#include "kernel_operator_list_tensor_intf.h"
#include "reverse_tiling_data.h"

using namespace AscendC;

// How the kernel learns the length of a list and the sizes of its members.
enum Reader { kWords, kGetDesc, kGetSize, kOneTooMany };

extern "C" __global__ __aicore__ void reverse(GM_ADDR x, GM_ADDR y, GM_ADDR, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(ReverseTilingData);
    GET_TILING_DATA(data, tiling);
    TPipe pipe;
    TBuf<> buffer;
    pipe.InitBuffer(buffer, 1024);
    ListTensorDesc inputs(x), outputs(y);
    GlobalTensor<uint64_t> words;
    words.SetGlobalBuffer(reinterpret_cast<__gm__ uint64_t*>(x));
    const int64_t members = data.reader == kGetSize ? inputs.GetSize() : data.members + (data.reader == kOneTooMany);
    for (uint64_t member = 0, record = 1; member < static_cast<uint64_t>(members); ++member) {
        GlobalTensor<float> source, target;
        source.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(words.GetValue(words.GetValue(0) / 8 + member)));
        target.SetGlobalBuffer(outputs.GetDataPtr<float>(members - 1 - member));
        uint32_t bytes = sizeof(float);
        if (data.reader == kGetDesc) {
            uint64_t dims[8];
            TensorDesc<float> desc;
            desc.SetShapeAddr(dims);
            inputs.GetDesc(desc, member);
            for (uint32_t axis = 0; axis < desc.GetDim(); ++axis) {
                bytes *= desc.GetShape(axis);
            }
        } else {
            for (auto axes = static_cast<uint32_t>(words.GetValue(record++)); axes > 0; --axes) {
                bytes *= words.GetValue(record++);
            }
        }
        if (bytes != 0) {
            DataCopyPad(buffer.Get<float>(), source, {1, bytes, 0, 0, 0}, {false, 0, 0, 0});
            PipeBarrier<PIPE_ALL>();
            DataCopyPad(target, buffer.Get<float>(), DataCopyExtParams{1, bytes, 0, 0, 0});
            PipeBarrier<PIPE_ALL>();
        }
    }
}
