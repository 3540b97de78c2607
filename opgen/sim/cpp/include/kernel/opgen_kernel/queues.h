// TPipe and the buffers that it lays out. Their state is in the runtime; these objects hold only its number.
#pragma once

#include "synchronisation.h"

namespace AscendC {

// A queue may take the address of one in place of its mask.
struct TQueConfig {
    bool nd2nz = false;
    bool nz2nd = false;
    bool scmBlockGroup = false;
    uint32_t bufferLen = 0;
    uint32_t bufferNumber = 0;
    uint32_t consumerSize = 0;
    TPosition consumer[8] = {};
    bool enableStaticEvtId = false;
    bool enableLoopQueue = false;
};

template <TPosition source, TPosition target, int32_t depth, auto mask = 0>
class TQueBind {
    static_assert(depth > 0, "the simulator does not model the in-place queues of depth 0");

public:
    template <typename T>
    LocalTensor<T> AllocTensor(simKernel::Site site = simKernel::Site())
    {
        LocalTensor<T> tensor;
        simDevice::AllocateTensor(tensor.view, queue_, site);
        return tensor;
    }

    template <typename T>
    void FreeTensor(LocalTensor<T>& tensor, simKernel::Site site = simKernel::Site())
    {
        simDevice::FreeTensor(tensor.view, queue_, site);
    }

    template <typename T>
    bool EnQue(const LocalTensor<T>& tensor, simKernel::Site site = simKernel::Site())
    {
        simDevice::Enqueue(tensor.view, queue_, source, target, site);
        return true;
    }

    template <TPosition from, TPosition to, typename T>
    bool EnQue(const LocalTensor<T>& tensor, simKernel::Site site = simKernel::Site())
    {
        simDevice::Enqueue(tensor.view, queue_, from, to, site);
        return true;
    }

    template <typename T>
    LocalTensor<T> DeQue(simKernel::Site site = simKernel::Site())
    {
        LocalTensor<T> tensor;
        simDevice::Dequeue(tensor.view, queue_, site);
        return tensor;
    }

    template <TPosition from, TPosition to, typename T>
    LocalTensor<T> DeQue(simKernel::Site site = simKernel::Site())
    {
        return DeQue<T>(site);
    }

    // For a caller that still has the tensor. The vendor's gives a handle to it.
    void DeQue(simKernel::Site site = simKernel::Site())
    {
        DeQue<uint8_t>(site);
    }

    int32_t GetTensorCountInQue(simKernel::Site site = simKernel::Site())
    {
        return simDevice::QueuedTensors(queue_, site);
    }

    bool HasTensorInQue(simKernel::Site site = simKernel::Site())
    {
        return GetTensorCountInQue(site) > 0;
    }

    bool VacantInQue(simKernel::Site site = simKernel::Site())
    {
        return GetTensorCountInQue(site) < depth;
    }

    bool HasIdleBuffer(simKernel::Site site = simKernel::Site())
    {
        return simDevice::HasFreeBuffer(queue_, site);
    }

private:
    friend class TPipe;
    uint32_t queue_ = 0;
};

template <TPosition position, int32_t depth, auto mask = 0>
class TQue : public TQueBind<position == TPosition::VECIN ? TPosition::GM : position,
                             position == TPosition::VECOUT ? TPosition::GM : position, depth, mask> {};

template <TPosition position = TPosition::VECCALC>
class TBuf {
public:
    template <typename T>
    LocalTensor<T> Get(simKernel::Site site = simKernel::Site())
    {
        LocalTensor<T> tensor;
        simDevice::ViewBuffer(tensor.view, buffer_, 0, -1, site);
        return tensor;
    }

    template <typename T>
    LocalTensor<T> Get(uint32_t count, simKernel::Site site = simKernel::Site())
    {
        return GetWithOffset<T>(count, 0, site);
    }

    template <typename T>
    LocalTensor<T> GetWithOffset(uint32_t count, uint32_t byteOffset, simKernel::Site site = simKernel::Site())
    {
        LocalTensor<T> tensor;
        simDevice::ViewBuffer(tensor.view, buffer_, byteOffset, static_cast<int64_t>(count * sizeof(T)), site);
        return tensor;
    }

    // It has a queue's functions too, which synchronise nothing.
    template <typename T>
    LocalTensor<T> AllocTensor(simKernel::Site site = simKernel::Site())
    {
        return Get<T>(site);
    }

    template <typename T>
    LocalTensor<T> DeQue(simKernel::Site site = simKernel::Site())
    {
        return Get<T>(site);
    }

    template <typename T>
    void EnQue(const LocalTensor<T>&)
    {
    }

    template <typename T>
    void FreeTensor(LocalTensor<T>&)
    {
    }

private:
    friend class TPipe;
    uint32_t buffer_ = 0;
};

class TPipe {
public:
    TPipe(simKernel::Site site = simKernel::Site())
    {
#ifdef OPGEN_GENERATED_KERNEL
        simDevice::OpenPipe(true, site);
#else
        simDevice::OpenPipe(false, site);
#endif
    }

    ~TPipe()
    {
        Destroy();
    }

    TPipe(const TPipe&) = delete;
    TPipe& operator=(const TPipe&) = delete;

    template <TPosition source, TPosition target, int32_t depth, auto mask>
    bool InitBuffer(TQueBind<source, target, depth, mask>& queue, int64_t buffers, int64_t bytes,
                    simKernel::Site site = simKernel::Site())
    {
        if constexpr (IsSameType<decltype(mask), const TQueConfig*>::value) {
            simDevice::CheckQueueConfig(buffers, bytes, mask->bufferNumber, mask->bufferLen, site);
        }
        queue.queue_ = simDevice::CreateQueue(source, target, depth, buffers, bytes, site);
        return true;
    }

    template <TPosition position>
    bool InitBuffer(TBuf<position>& buffer, int64_t bytes, simKernel::Site site = simKernel::Site())
    {
        buffer.buffer_ = simDevice::CreateBuffer(bytes, site);
        return true;
    }

    TEventID FetchEventID(HardEvent event, simKernel::Site site = simKernel::Site())
    {
        return simDevice::FindEventId(static_cast<uint8_t>(event), false, site);
    }

    template <HardEvent event>
    TEventID FetchEventID(simKernel::Site site = simKernel::Site())
    {
        return FetchEventID(event, site);
    }

    template <HardEvent event>
    TEventID AllocEventID(simKernel::Site site = simKernel::Site())
    {
        return simDevice::FindEventId(static_cast<uint8_t>(event), true, site);
    }

    template <HardEvent event>
    void ReleaseEventID(TEventID id, simKernel::Site site = simKernel::Site())
    {
        simDevice::ReleaseEventId(static_cast<uint8_t>(event), id, site);
    }

    void Reset(simKernel::Site site = simKernel::Site())
    {
        simDevice::ResetPipe(site);
    }

    void Destroy()
    {
        if (open_) {
            open_ = false;
            simDevice::ClosePipe();
        }
    }

private:
    friend TPipe* GetTPipePtrOfSimulator();
    explicit TPipe(decltype(nullptr)) : open_(false) {}
    bool open_ = true;
};

// A core has one pipe, so any TPipe object reaches it.
inline TPipe* GetTPipePtrOfSimulator()
{
    static TPipe handle(nullptr);
    return &handle;
}

} // namespace AscendC

inline AscendC::TPipe* GetTPipePtr()
{
    return AscendC::GetTPipePtrOfSimulator();
}
