// A node of a graph, as a function that checks its support sees it.
#pragma once

#include "graph/tensor.h"

namespace simhost {
struct Node;
}

namespace ge {
using std::shared_ptr;
using std::string;

class TensorDesc {
public:
    explicit TensorDesc(const Shape& shape = Shape(), DataType dataType = DT_FLOAT) : shape_(shape), dataType_(dataType)
    {
    }
    Shape GetShape() const
    {
        return shape_;
    }
    DataType GetDataType() const
    {
        return dataType_;
    }

private:
    Shape shape_;
    DataType dataType_;
};

// An absent input has DT_UNDEFINED. A name that the node lacks gives a default TensorDesc, with no error.
class Operator {
public:
    explicit Operator(const simhost::Node& node) : node_(node) {}

    TensorDesc GetInputDescByName(const char* name) const;
    TensorDesc GetOutputDescByName(const char* name) const;
    TensorDesc GetDynamicInputDesc(const char* name, uint32_t index) const;
    TensorDesc GetDynamicOutputDesc(const char* name, uint32_t index) const;
    // Of those that are present, with each member of a list.
    size_t GetInputsSize() const;

    graphStatus GetAttr(const char* name, bool& value) const;
    graphStatus GetAttr(const char* name, int32_t& value) const;
    graphStatus GetAttr(const char* name, int64_t& value) const;
    graphStatus GetAttr(const char* name, float& value) const;
    graphStatus GetAttr(const char* name, AscendString& value) const;
    graphStatus GetAttr(const char* name, std::vector<int64_t>& values) const;
    graphStatus GetAttr(const char* name, std::vector<float>& values) const;

private:
    const simhost::Node& node_;
};
} // namespace ge
