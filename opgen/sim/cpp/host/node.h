// One launch of an operator: its tensors and attrs, matched with its OpDef.
#pragma once

#include "host/executor.h"
#include "host/registry.h"

namespace simhost {
struct Arguments {
    Arguments() = default;
    explicit Arguments(std::initializer_list<ArgGroup> groups);
    std::vector<Arg> inputs;
    std::vector<Arg> outputs;
    std::vector<AttrValue> attrs;
};

// The inputs of a node, or its outputs. The first three vectors have an entry for each tensor that is present.
struct Side {
    std::vector<const aclTensor*> tensors;
    std::vector<gert::Tensor> views;
    std::vector<std::string> names;
    std::vector<gert::AnchorInstanceInfo> parameters; // in the OpDef's order
};

struct Node {
    Node(const Operator& definition, const Arguments& arguments, CallSite site);
    Node(const Node&) = delete;

    // A graph brings to the host the inputs whose values the operator asks for. And its tensors have a format that the
    // OpDef lists, such as NCDHW, where ours are all ND.
    void PresentAsInGraph();
    std::vector<gert::Shape> InferShapes() const;
    // Faults unless the tensors are contiguous, and shape and dtype inference agree with the outputs.
    void CheckLaunch() const;
    // As in "x DT_FLOAT, y DT_FLOAT".
    std::string DescribeTypes() const;

    const Operator& definition;
    CallSite site;
    Side inputs;
    Side outputs;
    std::vector<AttrValue> attrs;
    std::vector<gert::ContinuousVector> attrLists; // one for each attr
};

// What a tiling function decides.
struct Tiling {
    uint64_t key = 0;
    uint32_t blockDim = 0;
    uint32_t scheduleMode = 0;
    std::vector<size_t> workspaceSizes;
    std::vector<uint8_t> data;
};

void QueueOnAiCore(const Operator& definition, const Arguments& arguments, CallSite site, Executor& executor);
} // namespace simhost
