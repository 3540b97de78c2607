#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"

namespace simhost {
struct Tiling;
}

namespace gert {
class TilingData {
public:
    TilingData(void* data, size_t capacity) : data_(data), capacity_(capacity) {}
    TilingData(const TilingData&) = delete;
    size_t GetCapacity() const
    {
        return capacity_;
    }
    size_t GetDataSize() const
    {
        return size_;
    }
    void SetDataSize(size_t size)
    {
        size_ = size;
    }
    void* GetData()
    {
        return data_;
    }
    const void* GetData() const
    {
        return data_;
    }
    template <typename T>
    ge::graphStatus Append(const T* items, size_t count)
    {
        if (size_ > capacity_ || count > (capacity_ - size_) / sizeof(T)) {
            return ge::GRAPH_FAILED;
        }
        __builtin_memcpy(static_cast<char*>(data_) + size_, items, count * sizeof(T));
        size_ += count * sizeof(T);
        return ge::GRAPH_SUCCESS;
    }
    template <typename T>
    ge::graphStatus Append(const T& item)
    {
        return Append(&item, 1);
    }

private:
    void* data_;
    size_t capacity_;
    size_t size_ = 0;
};

class TilingContext : public ExtendedKernelContext {
public:
    TilingContext(const simhost::Node& node, const void* compileInfo, simhost::Tiling& result);

    using ExtendedKernelContext::GetDynamicInputTensor;
    using ExtendedKernelContext::GetInputTensor;
    using ExtendedKernelContext::GetOptionalInputTensor;
    using ExtendedKernelContext::GetRequiredInputTensor;

    const StorageShape* GetInputShape(size_t index) const;
    const StorageShape* GetOptionalInputShape(size_t irIndex) const;
    const StorageShape* GetRequiredInputShape(size_t irIndex) const;
    const StorageShape* GetDynamicInputShape(size_t irIndex, size_t member) const;
    const StorageShape* GetOutputShape(size_t index) const;

    fe::PlatFormInfos* GetPlatformInfo() const;
    const void* GetCompileInfo() const
    {
        return compileInfo_;
    }
    template <typename T>
    const T* GetCompileInfo() const
    {
        return static_cast<const T*>(compileInfo_);
    }

    ge::graphStatus SetTilingKey(uint64_t tilingKey);
    uint64_t GetTilingKey() const;
    ge::graphStatus SetBlockDim(uint32_t blockDim);
    uint32_t GetBlockDim() const;
    ge::graphStatus SetScheduleMode(uint32_t scheduleMode);
    uint32_t GetScheduleMode() const;
    // Whether the user has asked for deterministic results. CANN's default is 0.
    int32_t GetDeterministic() const
    {
        return 0;
    }
    // Only a graph acts on it.
    ge::graphStatus SetNeedAtomic(bool)
    {
        return ge::GRAPH_SUCCESS;
    }
    // The UB that the 950's SIMT threads leave to the kernel, which is not modelled.
    ge::graphStatus SetLocalMemorySize(uint32_t)
    {
        return ge::GRAPH_SUCCESS;
    }
    size_t* GetWorkspaceSizes(size_t count);
    size_t GetWorkspaceNum() const;

    TilingData* GetRawTilingData()
    {
        return &data_;
    }
    // The struct arrives uninitialised. Null if it does not fit.
    template <typename T>
    T* GetTilingData()
    {
        if (sizeof(T) > data_.GetCapacity()) {
            return nullptr;
        }
        data_.SetDataSize(sizeof(T));
        return static_cast<T*>(data_.GetData());
    }

private:
    const void* compileInfo_;
    simhost::Tiling& result_;
    TilingData data_;
};
} // namespace gert
