// What shape inference, dtype inference and tiling can ask about a launch.
#include "host/crashes.h"
#include "host/node.h"

using namespace simhost;

namespace gert {
namespace {
constexpr size_t kMostWorkspaces = 16;

template <typename T>
const T* At(const std::vector<T>& items, size_t index)
{
    return index < items.size() ? &items[index] : nullptr;
}

const Shape* ShapeOf(const Tensor* tensor)
{
    return tensor == nullptr ? nullptr : &tensor->GetOriginShape();
}

const StorageShape* ShapesOf(const Tensor* tensor)
{
    return tensor == nullptr ? nullptr : &tensor->GetShape();
}

ge::DataType TypeOf(const Tensor* tensor)
{
    return tensor == nullptr ? ge::DT_UNDEFINED : tensor->GetDataType();
}
} // namespace

const void* RuntimeAttrs::Find(size_t index, bool asFloat, const char* file, int line) const
{
    const AttrValue* attr = At(node_.attrs, index);
    if (attr == nullptr) {
        const std::string place = line == 0 ? "" : Format(" at %s:%d", file, line);
        NoteNullPointer(Format("It got one%s for attr %zu: attrs count from 0, and the operator has %zu.",
                               place.c_str(), index, node_.attrs.size()));
        return nullptr;
    }
    // CANN would hand over the bytes as they are.
    if (asFloat != (attr->kind == ArgKind::Float)) {
        RaiseFault("attr-type",
                   Format("attr %s was passed as %s at %s:%d, but is read as %s",
                          std::next(node_.definition.attrs.begin(), index)->name.c_str(), NameOf(attr->kind),
                          node_.site.file, node_.site.line, asFloat ? "float" : "another type"),
                   {file, line});
    }
    if (attr->kind == ArgKind::Ints || attr->kind == ArgKind::Floats) {
        return &node_.attrLists[index];
    }
    return attr->kind == ArgKind::String ? static_cast<const void*>(attr->text.c_str()) : &attr->integer;
}

const bool* RuntimeAttrs::GetBool(size_t index) const
{
    return GetAttrPointer<bool>(index, "", 0);
}

const char* RuntimeAttrs::GetStr(size_t index) const
{
    return GetAttrPointer<char>(index, "", 0);
}

const TypedContinuousVector<int64_t>* RuntimeAttrs::GetListInt(size_t index) const
{
    return GetAttrPointer<TypedContinuousVector<int64_t>>(index, "", 0);
}

const TypedContinuousVector<float>* RuntimeAttrs::GetListFloat(size_t index) const
{
    return GetAttrPointer<TypedContinuousVector<float>>(index, "", 0);
}

size_t RuntimeAttrs::GetAttrNum() const
{
    return node_.attrs.size();
}

size_t ComputeNodeInfo::GetIrInputsNum() const
{
    return node_.inputs.parameters.size();
}

size_t ComputeNodeInfo::GetInputsNum() const
{
    return node_.inputs.views.size();
}

size_t ComputeNodeInfo::GetOutputsNum() const
{
    return node_.outputs.views.size();
}

const AnchorInstanceInfo* ComputeNodeInfo::GetInputInstanceInfo(size_t irIndex) const
{
    return At(node_.inputs.parameters, irIndex);
}

const AnchorInstanceInfo* ComputeNodeInfo::GetOutputInstanceInfo(size_t irIndex) const
{
    return At(node_.outputs.parameters, irIndex);
}

const Tensor* ExtendedKernelContext::GetInputTensor(size_t index) const
{
    return At(node_.inputs.views, index);
}

const Tensor* ExtendedKernelContext::GetOptionalInputTensor(size_t irIndex) const
{
    return GetDynamicInputTensor(irIndex, 0);
}

const Tensor* ExtendedKernelContext::GetRequiredInputTensor(size_t irIndex) const
{
    return GetDynamicInputTensor(irIndex, 0);
}

const Tensor* ExtendedKernelContext::GetDynamicInputTensor(size_t irIndex, size_t member) const
{
    const AnchorInstanceInfo* info = GetIrInputInstanceInfo(irIndex);
    return info == nullptr || member >= info->GetInstanceNum() ? nullptr
                                                               : GetInputTensor(info->GetInstanceStart() + member);
}

const CompileTimeTensorDesc* ExtendedKernelContext::GetInputDesc(size_t index) const
{
    return GetInputTensor(index);
}

const CompileTimeTensorDesc* ExtendedKernelContext::GetOptionalInputDesc(size_t irIndex) const
{
    return GetOptionalInputTensor(irIndex);
}

const CompileTimeTensorDesc* ExtendedKernelContext::GetRequiredInputDesc(size_t irIndex) const
{
    return GetRequiredInputTensor(irIndex);
}

const CompileTimeTensorDesc* ExtendedKernelContext::GetDynamicInputDesc(size_t irIndex, size_t member) const
{
    return GetDynamicInputTensor(irIndex, member);
}

const CompileTimeTensorDesc* ExtendedKernelContext::GetOutputDesc(size_t index) const
{
    return At(node_.outputs.views, index);
}

const AnchorInstanceInfo* ExtendedKernelContext::GetIrInputInstanceInfo(size_t irIndex) const
{
    return info_.GetInputInstanceInfo(irIndex);
}

const AnchorInstanceInfo* ExtendedKernelContext::GetIrOutputInstanceInfo(size_t irIndex) const
{
    return info_.GetOutputInstanceInfo(irIndex);
}

size_t ExtendedKernelContext::GetComputeNodeInputNum() const
{
    return info_.GetInputsNum();
}

size_t ExtendedKernelContext::GetComputeNodeOutputNum() const
{
    return info_.GetOutputsNum();
}

const char* ExtendedKernelContext::GetNodeType() const
{
    return node_.definition.type.c_str();
}

const Shape* InferShapeContext::GetInputShape(size_t index) const
{
    return ShapeOf(GetInputTensor(index));
}

const Shape* InferShapeContext::GetOptionalInputShape(size_t irIndex) const
{
    return ShapeOf(GetOptionalInputTensor(irIndex));
}

const Shape* InferShapeContext::GetRequiredInputShape(size_t irIndex) const
{
    return ShapeOf(GetRequiredInputTensor(irIndex));
}

const Shape* InferShapeContext::GetDynamicInputShape(size_t irIndex, size_t member) const
{
    return ShapeOf(GetDynamicInputTensor(irIndex, member));
}

Shape* InferShapeContext::GetOutputShape(size_t index)
{
    return index < GetComputeNodeOutputNum() ? &outputs_[index] : nullptr;
}

ge::DataType InferDataTypeContext::GetInputDataType(size_t index) const
{
    return TypeOf(GetInputTensor(index));
}

ge::DataType InferDataTypeContext::GetOptionalInputDataType(size_t irIndex) const
{
    return TypeOf(GetOptionalInputTensor(irIndex));
}

ge::DataType InferDataTypeContext::GetRequiredInputDataType(size_t irIndex) const
{
    return TypeOf(GetRequiredInputTensor(irIndex));
}

ge::DataType InferDataTypeContext::GetDynamicInputDataType(size_t irIndex, size_t member) const
{
    return TypeOf(GetDynamicInputTensor(irIndex, member));
}

ge::DataType InferDataTypeContext::GetOutputDataType(size_t index) const
{
    return index < GetComputeNodeOutputNum() ? outputs_[index] : ge::DT_UNDEFINED;
}

ge::graphStatus InferDataTypeContext::SetOutputDataType(size_t index, ge::DataType dataType)
{
    if (index >= GetComputeNodeOutputNum()) {
        return ge::GRAPH_FAILED;
    }
    outputs_[index] = dataType;
    return ge::GRAPH_SUCCESS;
}

fe::PlatFormInfos* TilingParseContext::GetPlatformInfo() const
{
    return &Platform();
}

TilingContext::TilingContext(const Node& node, const void* compileInfo, Tiling& result)
    : ExtendedKernelContext(node),
      compileInfo_(compileInfo),
      result_(result),
      data_(result.data.data(), result.data.size())
{
}

const StorageShape* TilingContext::GetInputShape(size_t index) const
{
    return ShapesOf(GetInputTensor(index));
}

const StorageShape* TilingContext::GetOptionalInputShape(size_t irIndex) const
{
    return ShapesOf(GetOptionalInputTensor(irIndex));
}

const StorageShape* TilingContext::GetRequiredInputShape(size_t irIndex) const
{
    return ShapesOf(GetRequiredInputTensor(irIndex));
}

const StorageShape* TilingContext::GetDynamicInputShape(size_t irIndex, size_t member) const
{
    return ShapesOf(GetDynamicInputTensor(irIndex, member));
}

const StorageShape* TilingContext::GetOutputShape(size_t index) const
{
    return ShapesOf(At(node_.outputs.views, index));
}

fe::PlatFormInfos* TilingContext::GetPlatformInfo() const
{
    return &Platform();
}

ge::graphStatus TilingContext::SetTilingKey(uint64_t tilingKey)
{
    result_.key = tilingKey;
    return ge::GRAPH_SUCCESS;
}

uint64_t TilingContext::GetTilingKey() const
{
    return result_.key;
}

ge::graphStatus TilingContext::SetBlockDim(uint32_t blockDim)
{
    result_.blockDim = blockDim;
    return ge::GRAPH_SUCCESS;
}

uint32_t TilingContext::GetBlockDim() const
{
    return result_.blockDim;
}

ge::graphStatus TilingContext::SetScheduleMode(uint32_t scheduleMode)
{
    result_.scheduleMode = scheduleMode;
    return ge::GRAPH_SUCCESS;
}

uint32_t TilingContext::GetScheduleMode() const
{
    return result_.scheduleMode;
}

size_t* TilingContext::GetWorkspaceSizes(size_t count)
{
    if (count > kMostWorkspaces) {
        return nullptr;
    }
    result_.workspaceSizes.reserve(kMostWorkspaces);
    result_.workspaceSizes.resize(count);
    return result_.workspaceSizes.data();
}

size_t TilingContext::GetWorkspaceNum() const
{
    return result_.workspaceSizes.size();
}
} // namespace gert
