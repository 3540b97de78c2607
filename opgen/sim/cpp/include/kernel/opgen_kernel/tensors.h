// LocalTensor and GlobalTensor. A view is checked where an instruction uses it, not where it is made.
#pragma once

#include "scalars.h"

namespace AscendC {

enum class CacheMode { CACHE_MODE_DISABLE = 0, CACHE_MODE_NORMAL = 1, CACHE_MODE_LAST = 2, CACHE_MODE_PERSISTENT = 4 };
enum class CacheRwMode { READ = 1, WRITE = 2, RW = 3 };
enum class CacheLine : uint64_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint64_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

// What `tensor(index)` gives: it stands for a reference, and lets the runtime see the read or the write.
template <typename Tensor, typename T>
struct SimElement {
    operator T() const
    {
        return tensor.GetValue(index, site);
    }

    void operator=(T value)
    {
        tensor.SetValue(index, value, site);
    }

    void operator=(const SimElement& other)
    {
        *this = static_cast<T>(other);
    }

    Tensor tensor;
    uint64_t index;
    simKernel::Site site;
};

template <typename T>
class LocalTensor {
public:
    using PrimType = T;

    LocalTensor() = default;

    LocalTensor(TPosition, uint32_t address, uint32_t size, simKernel::Site site = simKernel::Site())
    {
        simDevice::PlaceTensor(view, address, static_cast<int64_t>(size * sizeof(T)), site);
    }

    LocalTensor operator[](uint32_t offset) const
    {
        LocalTensor result = *this;
        result.view.address += static_cast<int64_t>(offset * sizeof(T));
        return result;
    }

    template <typename U>
    LocalTensor<U> ReinterpretCast() const
    {
        LocalTensor<U> result;
        result.view = {view.address, view.end, view.buffer, view.generation, simKernel::TypeOf<U>::value};
        return result;
    }

    T GetValue(uint32_t index, simKernel::Site site = simKernel::Site()) const
    {
        T value;
        simDevice::ReadLocal(&value, view, index, site);
        return value;
    }

    template <typename U>
    void SetValue(uint32_t index, U value, simKernel::Site site = simKernel::Site()) const
    {
        const T converted = static_cast<T>(value);
        simDevice::WriteLocal(&converted, view, index, site);
    }

    SimElement<LocalTensor, T> operator()(uint32_t index, simKernel::Site site = simKernel::Site()) const
    {
        return {*this, index, site};
    }

    uint32_t GetSize() const
    {
        return static_cast<uint32_t>((view.end - view.address) / sizeof(T));
    }

    void SetSize(uint32_t size)
    {
        view.end = view.address + static_cast<int64_t>(size * sizeof(T));
    }

    uint64_t GetPhyAddr(uint32_t offset = 0) const
    {
        return view.address + offset * sizeof(T);
    }

    simKernel::Local view = {0, 0, 0, 0, simKernel::TypeOf<T>::value};
};

template <typename T>
class GlobalTensor {
public:
    using PrimType = T;

    void SetGlobalBuffer(__gm__ T* buffer, uint64_t size = 0)
    {
        view.origin = view.address = reinterpret_cast<uintptr_t>(buffer);
        size_ = size;
    }

    void SetGlobalBuffer(T* pointerWithoutGm, uint64_t size = 0) = delete;

    GlobalTensor operator[](uint64_t offset) const
    {
        GlobalTensor result = *this;
        result.view.address += offset * sizeof(T);
        result.size_ -= offset;
        return result;
    }

    T GetValue(uint64_t index, simKernel::Site site = simKernel::Site()) const
    {
        T value;
        simDevice::ReadGlobal(&value, view, static_cast<int64_t>(index), site);
        return value;
    }

    void SetValue(uint64_t index, T value, simKernel::Site site = simKernel::Site())
    {
        simDevice::WriteGlobal(&value, view, static_cast<int64_t>(index), site);
    }

    SimElement<GlobalTensor, T> operator()(uint64_t index, simKernel::Site site = simKernel::Site()) const
    {
        return {*this, index, site};
    }

    uint64_t GetSize() const
    {
        return size_;
    }

    const __gm__ T* GetPhyAddr() const
    {
        return GetPhyAddr(0);
    }

    __gm__ T* GetPhyAddr(uint64_t offset) const
    {
        return reinterpret_cast<__gm__ T*>(view.address) + offset;
    }

    template <CacheRwMode direction = CacheRwMode::RW>
    void SetL2CacheHint(CacheMode mode)
    {
        if (direction != CacheRwMode::WRITE) {
            view.readsBypassL2 = mode == CacheMode::CACHE_MODE_DISABLE;
        }
        if (direction != CacheRwMode::READ) {
            view.writesBypassL2 = mode == CacheMode::CACHE_MODE_DISABLE;
        }
    }

    simKernel::Global view = {0, 0, simKernel::TypeOf<T>::value, false, false};

private:
    uint64_t size_ = 0;
};

template <typename T, CacheLine extent, DcciDst = DcciDst::CACHELINE_OUT>
void DataCacheCleanAndInvalid(const GlobalTensor<T>& tensor, simKernel::Site site = simKernel::Site())
{
    simDevice::FlushCache(tensor.view, extent == CacheLine::ENTIRE_DATA_CACHE, site);
}

template <typename T>
void DataCachePreload(const GlobalTensor<uint64_t>& tensor, T offsetBytes, simKernel::Site site = simKernel::Site())
{
    static_assert(SupportType<T, int16_t, int64_t>(), "the offset is an int16_t or an int64_t");
    simDevice::PreloadLine(tensor.view, offsetBytes, site);
}

} // namespace AscendC
