// Tensor lists for the example programs.

#ifndef OPGEN_EXAMPLE_LISTS_H
#define OPGEN_EXAMPLE_LISTS_H

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "acl/acl.h"
#include "aclnn/acl_meta.h"
#include "opgen_example.h"

namespace opgen {

// Each member starts one place further into the values.
template <typename T>
class DeviceList {
public:
    DeviceList(size_t length, const std::vector<int64_t>& shape, aclDataType dtype, std::vector<T> values = {T()})
        : DeviceList(std::vector<std::vector<int64_t>>(length, shape), dtype, values)
    {
    }

    DeviceList(const std::vector<std::vector<int64_t>>& shapes, aclDataType dtype, std::vector<T> values = {T()})
    {
        std::vector<const aclTensor*> handles;
        for (const std::vector<int64_t>& shape : shapes) {
            members_.emplace_back(new DeviceTensor<T>(shape, dtype, values));
            handles.push_back(members_.back()->ReleaseHandle());
            std::rotate(values.begin(), values.begin() + 1, values.end());
        }
        handle_ = Created(aclCreateTensorList(handles.data(), handles.size()));
    }

    ~DeviceList()
    {
        aclDestroyTensorList(handle_); // and with it the members' handles
    }

    aclTensorList* Handle() const
    {
        return handle_;
    }

    void Print(const std::string& name) const
    {
        for (size_t member = 0; member < members_.size(); ++member) {
            members_[member]->Print((name + "[" + std::to_string(member) + "]").c_str());
        }
    }

private:
    std::vector<std::unique_ptr<DeviceTensor<T>>> members_;
    aclTensorList* handle_ = nullptr;
};

} // namespace opgen

#endif // OPGEN_EXAMPLE_LISTS_H
