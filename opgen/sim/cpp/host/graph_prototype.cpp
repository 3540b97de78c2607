#include "host/graph_prototype.h"

#include <algorithm>

#include "graph/operator_reg.h"
#include "graph/utils/type_utils.h"
#include "host/node.h"

namespace simhost {
namespace {
constexpr ops::Option kOptions[] = {ops::REQUIRED, ops::OPTIONAL, ops::DYNAMIC}; // by PrototypeWriter::Count

std::map<std::string, GraphPrototype>& Prototypes()
{
    static std::map<std::string, GraphPrototype> prototypes;
    return prototypes;
}

bool Agree(const std::vector<GraphTensor>& declared, const std::list<Parameter>& defined)
{
    return std::equal(
        declared.begin(), declared.end(), defined.begin(), defined.end(), [](const GraphTensor& a, const Parameter& b) {
            const auto isAllowed = [&](ge::DataType type) { return a.Allows(type); };
            return a.name == b.name && a.option == b.option && std::all_of(b.types.begin(), b.types.end(), isAllowed);
        });
}

bool Agree(const std::vector<GraphAttr>& declared, const std::list<AttrDef>& defined)
{
    static const std::map<ArgKind, std::string> types = {{ArgKind::Bool, "Bool"},    {ArgKind::Int, "Int"},
                                                         {ArgKind::Float, "Float"},  {ArgKind::String, "String"},
                                                         {ArgKind::Ints, "ListInt"}, {ArgKind::Floats, "ListFloat"}};
    return std::equal(
        declared.begin(), declared.end(), defined.begin(), defined.end(),
        [](const GraphAttr& a, const AttrDef& b) { return a.name == b.name && a.type == types.at(b.fallback.kind); });
}

ge::TensorDesc Describe(const std::list<Parameter>& parameters, const Side& side, const char* name, bool isList,
                        uint32_t member)
{
    const gert::AnchorInstanceInfo* place = side.parameters.data();
    for (const Parameter& parameter : parameters) {
        if (parameter.name == name && (parameter.option == ops::DYNAMIC) == isList) {
            if (member >= place->GetInstanceNum()) {
                return isList ? ge::TensorDesc() : ge::TensorDesc(ge::Shape(), ge::DT_UNDEFINED);
            }
            const gert::Tensor& tensor = side.views[place->GetInstanceStart() + member];
            std::vector<int64_t> dims;
            while (dims.size() < tensor.GetOriginShape().GetDimNum()) {
                dims.push_back(tensor.GetOriginShape()[dims.size()]);
            }
            return ge::TensorDesc(ge::Shape(dims), tensor.GetDataType());
        }
        ++place;
    }
    return ge::TensorDesc();
}

template <typename Take>
ge::graphStatus ReadAttr(const Node& node, const char* name, ArgKind kind, Take take)
{
    const AttrValue* value = node.attrs.data();
    for (const AttrDef& attr : node.definition.attrs) {
        if (attr.name == name && value->kind == kind) {
            take(*value);
            return ge::GRAPH_SUCCESS;
        }
        ++value;
    }
    return ge::GRAPH_FAILED;
}
} // namespace

bool GraphTensor::Allows(ge::DataType type) const
{
    const std::string word = ge::TypeUtils::DataTypeToAscendString(type).GetString();
    const bool listsTypes = types.find("DT_") != std::string::npos;
    return !listsTypes || types.find(word + ",") != std::string::npos || types.find(word + "}") != std::string::npos;
}

const GraphPrototype& PrototypeOf(const Operator& definition)
{
    const auto found = Prototypes().find(definition.type);
    if (found == Prototypes().end()) {
        Refuse(ACLNN_ERR_INNER, "There is no REG_OP for " + definition.type + ", so no graph can hold it.");
    }
    const GraphPrototype& prototype = found->second;
    if (!Agree(prototype.inputs, definition.prototype.inputs) ||
        !Agree(prototype.outputs, definition.prototype.outputs) || !Agree(prototype.attrs, definition.attrs)) {
        RaiseFault("op-def", "REG_OP and the OpDef of " + definition.type + " differ in their tensors or attrs");
    }
    return prototype;
}

PrototypeWriter::PrototypeWriter(const char* opType) : prototype_(&(Prototypes()[opType] = GraphPrototype())) {}

PrototypeWriter& PrototypeWriter::Input(const char* name, Count count, const char* types)
{
    prototype_->inputs.push_back({name, kOptions[count], types});
    return *this;
}

PrototypeWriter& PrototypeWriter::Output(const char* name, Count count, const char* types)
{
    prototype_->outputs.push_back({name, kOptions[count], types});
    return *this;
}

PrototypeWriter& PrototypeWriter::Attr(const char* name, const char* type)
{
    prototype_->attrs.push_back({name, type, std::nullopt});
    return *this;
}

PrototypeWriter& PrototypeWriter::Default(bool value)
{
    prototype_->attrs.back().fallback.emplace(value);
    return *this;
}

PrototypeWriter& PrototypeWriter::Default(int64_t value)
{
    prototype_->attrs.back().fallback.emplace(value);
    return *this;
}

PrototypeWriter& PrototypeWriter::Default(float value)
{
    prototype_->attrs.back().fallback.emplace(value);
    return *this;
}

PrototypeWriter& PrototypeWriter::Default(const std::string& value)
{
    prototype_->attrs.back().fallback.emplace(value);
    return *this;
}

PrototypeWriter& PrototypeWriter::Default(const std::vector<int64_t>& values)
{
    const aclIntArray array(values.data(), values.size());
    prototype_->attrs.back().fallback.emplace(&array);
    return *this;
}

PrototypeWriter& PrototypeWriter::Default(const std::vector<float>& values)
{
    const aclFloatArray array(values.data(), values.size());
    prototype_->attrs.back().fallback.emplace(&array);
    return *this;
}
} // namespace simhost

namespace ge {
using simhost::ArgKind;
using simhost::AttrValue;
using simhost::ReadAttr;

TensorDesc Operator::GetInputDescByName(const char* name) const
{
    return simhost::Describe(node_.definition.prototype.inputs, node_.inputs, name, false, 0);
}

TensorDesc Operator::GetOutputDescByName(const char* name) const
{
    return simhost::Describe(node_.definition.prototype.outputs, node_.outputs, name, false, 0);
}

TensorDesc Operator::GetDynamicInputDesc(const char* name, uint32_t index) const
{
    return simhost::Describe(node_.definition.prototype.inputs, node_.inputs, name, true, index);
}

TensorDesc Operator::GetDynamicOutputDesc(const char* name, uint32_t index) const
{
    return simhost::Describe(node_.definition.prototype.outputs, node_.outputs, name, true, index);
}

size_t Operator::GetInputsSize() const
{
    return node_.inputs.views.size();
}

graphStatus Operator::GetAttr(const char* name, bool& value) const
{
    return ReadAttr(node_, name, ArgKind::Bool, [&](const AttrValue& attr) { value = attr.boolean; });
}

graphStatus Operator::GetAttr(const char* name, int32_t& value) const
{
    return ReadAttr(node_, name, ArgKind::Int,
                    [&](const AttrValue& attr) { value = static_cast<int32_t>(attr.integer); });
}

graphStatus Operator::GetAttr(const char* name, int64_t& value) const
{
    return ReadAttr(node_, name, ArgKind::Int, [&](const AttrValue& attr) { value = attr.integer; });
}

graphStatus Operator::GetAttr(const char* name, float& value) const
{
    return ReadAttr(node_, name, ArgKind::Float, [&](const AttrValue& attr) { value = attr.single; });
}

graphStatus Operator::GetAttr(const char* name, AscendString& value) const
{
    return ReadAttr(node_, name, ArgKind::String, [&](const AttrValue& attr) { value = attr.text.c_str(); });
}

graphStatus Operator::GetAttr(const char* name, std::vector<int64_t>& values) const
{
    return ReadAttr(node_, name, ArgKind::Ints, [&](const AttrValue& attr) { values = attr.ints; });
}

graphStatus Operator::GetAttr(const char* name, std::vector<float>& values) const
{
    return ReadAttr(node_, name, ArgKind::Floats, [&](const AttrValue& attr) { values = attr.floats; });
}
} // namespace ge
