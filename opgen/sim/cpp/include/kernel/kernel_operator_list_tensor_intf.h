// The vendor's reader of a list argument. It expects another layout than aclnn writes, so only some calls are sound.
#pragma once

#include "opgen_kernel/language.h"
#include "opgen_kernel/tensors.h"

namespace AscendC {

template <typename T>
class TensorDesc {
public:
    void SetShapeAddr(uint64_t* dims)
    {
        dims_ = dims;
    }

    uint64_t GetDim()
    {
        return rank_;
    }

    uint64_t GetIndex()
    {
        return index_;
    }

    uint64_t GetShape(uint32_t axis, simKernel::Site site = simKernel::Site())
    {
        if (axis >= rank_) {
            simDevice::TrapKernel(site);
        }
        return dims_[axis];
    }

    __gm__ T* GetDataPtr()
    {
        return data_;
    }

private:
    friend class ListTensorDesc;
    uint32_t rank_ = 0;
    uint32_t index_ = 0;
    uint64_t* dims_ = nullptr;
    __gm__ T* data_ = nullptr;
};

class ListTensorDesc {
public:
    ListTensorDesc(__gm__ void* list = nullptr) : list_(list) {}

    void Init(__gm__ void* list)
    {
        list_ = list;
    }

    template <typename T>
    __gm__ T* GetDataPtr(uint32_t index, simKernel::Site site = simKernel::Site())
    {
        return reinterpret_cast<__gm__ T*>(simDevice::ListMember(list_, index, site));
    }

    template <typename T>
    void GetDesc(TensorDesc<T>& desc, uint32_t index, simKernel::Site site = simKernel::Site())
    {
        desc.data_ = GetDataPtr<T>(index, site);
        desc.index_ = index;
        desc.rank_ = simDevice::ListMemberShape(desc.dims_, list_, index, site);
    }

    uint32_t GetSize(simKernel::Site site = simKernel::Site())
    {
        return simDevice::ListSize(list_, site);
    }

private:
    __gm__ void* list_;
};

} // namespace AscendC
