// What every context knows of its operator.
//
// A plain index counts the tensors that are present, with each member of a list on its own and no place for an absent
// optional one. An IR index is a position in the OpDef.
#pragma once

#include "exe_graph/runtime/runtime_attrs.h"
#include "exe_graph/runtime/tensor.h"

namespace fe {
class PlatFormInfos;
}

namespace gert {
class AnchorInstanceInfo {
public:
    AnchorInstanceInfo(size_t start, size_t count) : start_(start), count_(count) {}
    size_t GetInstanceStart() const
    {
        return start_;
    }
    size_t GetInstanceNum() const
    {
        return count_;
    }

private:
    size_t start_;
    size_t count_;
};

class ComputeNodeInfo {
public:
    explicit ComputeNodeInfo(const simhost::Node& node) : node_(node) {}
    size_t GetIrInputsNum() const;
    size_t GetInputsNum() const;
    size_t GetOutputsNum() const;
    const AnchorInstanceInfo* GetInputInstanceInfo(size_t irIndex) const;
    const AnchorInstanceInfo* GetOutputInstanceInfo(size_t irIndex) const;

private:
    const simhost::Node& node_;
};

class ExtendedKernelContext {
public:
    explicit ExtendedKernelContext(const simhost::Node& node) : node_(node), attrs_(node), info_(node) {}

    const CompileTimeTensorDesc* GetInputDesc(size_t index) const;
    const CompileTimeTensorDesc* GetOptionalInputDesc(size_t irIndex) const;
    const CompileTimeTensorDesc* GetRequiredInputDesc(size_t irIndex) const;
    const CompileTimeTensorDesc* GetDynamicInputDesc(size_t irIndex, size_t member) const;
    const CompileTimeTensorDesc* GetOutputDesc(size_t index) const;
    const AnchorInstanceInfo* GetIrInputInstanceInfo(size_t irIndex) const;
    const AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t irIndex) const;
    size_t GetComputeNodeInputNum() const;
    size_t GetComputeNodeOutputNum() const;
    const RuntimeAttrs* GetAttrs() const
    {
        return &attrs_;
    }
    const ComputeNodeInfo* GetComputeNodeInfo() const
    {
        return &info_;
    }
    const char* GetNodeType() const;
    const char* GetNodeName() const
    {
        return GetNodeType();
    }

protected:
    const Tensor* GetInputTensor(size_t index) const;
    const Tensor* GetOptionalInputTensor(size_t irIndex) const;
    const Tensor* GetRequiredInputTensor(size_t irIndex) const;
    const Tensor* GetDynamicInputTensor(size_t irIndex, size_t member) const;

    const simhost::Node& node_;

private:
    RuntimeAttrs attrs_;
    ComputeNodeInfo info_;
};
} // namespace gert
