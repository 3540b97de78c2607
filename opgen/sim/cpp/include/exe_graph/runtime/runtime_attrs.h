// An operator's attrs, by position, in the widths in which the l0op passed them.
#pragma once

#include "graph/types.h"

namespace simhost {
struct Node;

template <typename T>
struct IsFloat {
    static constexpr bool value = false;
};
template <>
struct IsFloat<float> {
    static constexpr bool value = true;
};
} // namespace simhost

namespace gert {
class ContinuousVector {
public:
    ContinuousVector(const void* data, size_t size) : data_(data), size_(size) {}
    size_t GetSize() const
    {
        return size_;
    }
    const void* GetData() const
    {
        return data_;
    }

private:
    const void* data_;
    size_t size_;
};

template <typename T>
class TypedContinuousVector : private ContinuousVector {
public:
    using ContinuousVector::GetSize;
    const T* GetData() const
    {
        return static_cast<const T*>(ContinuousVector::GetData());
    }
};

class RuntimeAttrs {
public:
    explicit RuntimeAttrs(const simhost::Node& node) : node_(node) {}
    RuntimeAttrs(const RuntimeAttrs&) = delete;

    template <typename T>
    const T* GetAttrPointer(size_t index, const char* file = __builtin_FILE(), int line = __builtin_LINE()) const
    {
        return static_cast<const T*>(Find(index, simhost::IsFloat<T>::value, file, line));
    }
    const float* GetFloat(size_t index, const char* file = __builtin_FILE(), int line = __builtin_LINE()) const
    {
        return GetAttrPointer<float>(index, file, line);
    }
    const int64_t* GetInt(size_t index, const char* file = __builtin_FILE(), int line = __builtin_LINE()) const
    {
        return GetAttrPointer<int64_t>(index, file, line);
    }
    const bool* GetBool(size_t index) const;
    const char* GetStr(size_t index) const;
    const TypedContinuousVector<int64_t>* GetListInt(size_t index) const;
    const TypedContinuousVector<float>* GetListFloat(size_t index) const;
    size_t GetAttrNum() const;

private:
    const void* Find(size_t index, bool asFloat, const char* file, int line) const;
    const simhost::Node& node_;
};
} // namespace gert
