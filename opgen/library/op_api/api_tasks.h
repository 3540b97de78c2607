// CANN builds an AI CPU task once, with its dtypes and attrs, and uses it for every launch that has the same key. That key
// has nothing for an absent input, for the outputs or for the length of an attr, and it is cut after 1,024 bytes.
#ifndef OPGEN_API_TASKS_H
#define OPGEN_API_TASKS_H

#include <cstring>
#include <string>
#include <type_traits>

#include "opdev/common_types.h"

namespace opapi {

class TaskDescription {
public:
    template <typename Number, typename = std::enable_if_t<std::is_arithmetic_v<Number>>>
    void Add(Number number)
    {
        bytes_.append(reinterpret_cast<const char*>(&number), sizeof(number));
    }

    void Add(const aclTensor* tensor)
    {
        Add(static_cast<int32_t>(tensor == nullptr ? ge::DT_UNDEFINED : tensor->GetDataType()));
    }

    void Add(const char* text)
    {
        bytes_.append(text, std::strlen(text) + 1);
    }

    // A list of tensors or of numbers.
    template <typename Array>
    void Add(const Array* array)
    {
        Add(array->Size());
        for (uint64_t index = 0; index < array->Size(); ++index) {
            Add(array->GetData()[index]);
        }
    }

    int64_t Hash() const
    {
        return static_cast<int64_t>(std::hash<std::string>()(bytes_));
    }

private:
    std::string bytes_;
};

// A hash of all that a task keeps. As the first attr of a launch, it is always within the key.
template <typename... Arguments>
int64_t TaskKey(Arguments... arguments)
{
    TaskDescription description;
    (description.Add(arguments), ...);
    return description.Hash();
}

} // namespace opapi

#endif // OPGEN_API_TASKS_H
