#include "host/registry.h"

#include "graph/ascend_string.h"

namespace simhost {
namespace {
template <typename Definition>
auto& HandleNamed(std::list<Definition>& definitions, const char* name)
{
    for (Definition& definition : definitions) {
        if (definition.name == name) {
            return definition.handle;
        }
    }
    return definitions.emplace_back(name).handle;
}

void AppendOverridden(const std::list<Parameter>& general, const std::list<Parameter>& specific,
                      std::vector<const Parameter*>& result)
{
    for (const Parameter& parameter : general) {
        result.push_back(&parameter);
        for (const Parameter& replacement : specific) {
            if (replacement.name == parameter.name) {
                result.back() = &replacement;
            }
        }
    }
}

template <typename T>
std::vector<T> ToVector(Items<T> items)
{
    return {items.first, items.first + items.count};
}

ops::OpAttrDef& WithDefault(AttrDef& attr, const Arg& value)
{
    attr.fallback = AttrValue(value);
    return attr.handle;
}
} // namespace

AttrValue::AttrValue(const Arg& arg) : kind(arg.kind)
{
    if (kind == ArgKind::Float) {
        single = static_cast<float>(arg.real);
    } else if (kind == ArgKind::Double) {
        real = arg.real;
    } else if (arg.pointer == nullptr) {
        integer = arg.integer;
    } else if (kind == ArgKind::String) {
        text = static_cast<const char*>(arg.pointer);
    } else if (kind == ArgKind::Ints) {
        const auto& array = *static_cast<const aclIntArray*>(arg.pointer);
        ints.assign(array.GetData(), array.GetData() + array.Size());
    } else if (kind == ArgKind::Floats) {
        const auto& array = *static_cast<const aclFloatArray*>(arg.pointer);
        floats.assign(array.GetData(), array.GetData() + array.Size());
    }
}

const char* NameOf(ArgKind kind)
{
    static const char* const names[] = {"tensor", "list", "bool", "int", "float", "double", "string", "ints", "floats"};
    return names[static_cast<int>(kind)];
}

bool Operator::ReadsValuesOf(size_t irIndex) const
{
    return readInputs.count(irIndex) > 0 || std::next(prototype.inputs.begin(), irIndex)->isValueRead;
}

std::vector<const Parameter*> Operator::ParametersOn(const std::string& family) const
{
    std::vector<const Parameter*> result;
    if (const auto config = configs.find(family); config != configs.end()) {
        AppendOverridden(prototype.inputs, config->second->inputs, result);
        AppendOverridden(prototype.outputs, config->second->outputs, result);
    }
    return result;
}

std::map<std::string, Operator>& Operators()
{
    static std::map<std::string, Operator> operators;
    return operators;
}

Operator& OperatorNamed(const std::string& type)
{
    Operator& found = Operators()[type];
    found.type = type;
    return found;
}

std::vector<KernelVariant>& KernelVariants()
{
    static std::vector<KernelVariant> variants;
    return variants;
}

bool RegisterKernel(const char* opType, const char* signature, KernelThunk thunk, unsigned parameterCount)
{
    KernelVariants().push_back({opType, signature, thunk, parameterCount});
    return true;
}

bool KeepOnlyDefinition(const char* opType)
{
    for (auto& [type, definition] : Operators()) {
        definition.defined = definition.defined && type == opType;
    }
    return true;
}

bool RegisterCpuTypes(const char* opType, const char* entry, uint64_t mask)
{
    OperatorNamed(opType).cpuTypes[entry] = mask;
    return true;
}
} // namespace simhost

namespace gert {
OpImplRegisterV2::OpImplRegisterV2(const char* opType) : operator_(&simhost::OperatorNamed(opType)) {}

OpImplRegisterV2& OpImplRegisterV2::InferShape(InferShapeKernelFunc function)
{
    operator_->inferShape = function;
    return *this;
}

OpImplRegisterV2& OpImplRegisterV2::InferShapeRange(InferShapeRangeKernelFunc function)
{
    operator_->inferShapeRange = function;
    return *this;
}

OpImplRegisterV2& OpImplRegisterV2::InferDataType(InferDataTypeKernelFunc function)
{
    operator_->inferDataType = function;
    return *this;
}

OpImplRegisterV2& OpImplRegisterV2::InferOutDataTypeSameWithFirstInput()
{
    return InferDataType([](InferDataTypeContext* context) {
        for (size_t index = 0; index < context->GetComputeNodeOutputNum(); ++index) {
            context->SetOutputDataType(index, context->GetInputDataType(0));
        }
        return ge::GRAPH_SUCCESS;
    });
}

OpImplRegisterV2& OpImplRegisterV2::Tiling(TilingKernelFunc function, size_t maxTilingDataSize)
{
    operator_->tiling = function;
    operator_->tilingCapacity = std::max(operator_->tilingCapacity, maxTilingDataSize);
    return *this;
}

OpImplRegisterV2& OpImplRegisterV2::InputsDataDependency(std::initializer_list<int32_t> inputs)
{
    operator_->readInputs.insert(inputs.begin(), inputs.end());
    return *this;
}

OpImplRegisterV2& OpImplRegisterV2::TilingParse(TilingParseFunc function, void* compileInfo)
{
    operator_->tilingParse = function;
    operator_->compileInfo = compileInfo;
    return *this;
}
} // namespace gert

optiling::OpCheckFuncHelper::OpCheckFuncHelper(const ge::AscendString& checkType, const ge::AscendString& opType,
                                               OP_CHECK_FUNC function)
{
    if (std::string(checkType.GetString()) == FUNC_CHECK_SUPPORTED) {
        simhost::OperatorNamed(opType.GetString()).checkSupport = function;
    }
}

namespace ops {
using namespace simhost;

OpParamDef& OpParamDef::ParamType(Option option)
{
    parameter_.option = option;
    return *this;
}

OpParamDef& OpParamDef::DataType(Items<ge::DataType> types)
{
    parameter_.types = ToVector(types);
    return *this;
}

OpParamDef& OpParamDef::Format(Items<ge::Format> formats)
{
    parameter_.formats = ToVector(formats);
    return *this;
}

OpParamDef& OpParamDef::DataTypeList(Items<ge::DataType> types)
{
    parameter_.typesOfAllColumns = ToVector(types);
    return *this;
}

OpParamDef& OpParamDef::FormatList(Items<ge::Format> formats)
{
    parameter_.formatsOfAllColumns = ToVector(formats);
    return *this;
}

OpParamDef& OpParamDef::UnknownShapeFormat(Items<ge::Format> formats)
{
    parameter_.unknownShapeFormats = ToVector(formats);
    return *this;
}

OpParamDef& OpParamDef::ValueDepend(Option)
{
    parameter_.isValueRead = true;
    return *this;
}

OpAttrDef& OpAttrDef::AttrType(Option option)
{
    attr_.required = option == REQUIRED;
    return *this;
}

OpAttrDef& OpAttrDef::Bool(bool value)
{
    return WithDefault(attr_, value);
}

OpAttrDef& OpAttrDef::Float(float value)
{
    return WithDefault(attr_, value);
}

OpAttrDef& OpAttrDef::Int(int64_t value)
{
    return WithDefault(attr_, value);
}

OpAttrDef& OpAttrDef::String(const char* value)
{
    return WithDefault(attr_, value);
}

OpAttrDef& OpAttrDef::ListFloat(Items<float> values)
{
    const aclFloatArray array(values.first, values.count);
    return WithDefault(attr_, &array);
}

OpAttrDef& OpAttrDef::ListInt(Items<int64_t> values)
{
    const aclIntArray array(values.first, values.count);
    return WithDefault(attr_, &array);
}

OpAICoreConfig::OpAICoreConfig(const char*)
{
    static std::list<Prototype> prototypes;
    prototype_ = &prototypes.emplace_back();
}

OpParamDef& OpAICoreConfig::Input(const char* name)
{
    return HandleNamed(prototype_->inputs, name);
}

OpParamDef& OpAICoreConfig::Output(const char* name)
{
    return HandleNamed(prototype_->outputs, name);
}

OpAICoreConfig& OpAICoreConfig::ExtendCfgInfo(const char* key, const char* value)
{
    prototype_->settings[key] = value;
    return *this;
}

OpAICoreConfig& OpAICoreConfig::NeedCheckSupportFlag(bool isNeeded)
{
    prototype_->needsSupportCheck = isNeeded;
    return *this;
}

OpAICoreDef& OpAICoreDef::SetCheckSupport(optiling::OP_CHECK_FUNC function)
{
    operator_.checkSupport = function;
    return *this;
}

OpAICoreDef& OpAICoreDef::SetTiling(gert::OpImplRegisterV2::TilingKernelFunc function)
{
    gert::OpImplRegisterV2(operator_.type.c_str()).Tiling(function);
    return *this;
}

OpAICoreDef& OpAICoreDef::AddConfig(const char* soc)
{
    OpAICoreConfig unchanged;
    return AddConfig(soc, unchanged);
}

OpAICoreDef& OpAICoreDef::AddConfig(const char* soc, OpAICoreConfig& config)
{
    operator_.configs[soc] = config.prototype_;
    return *this;
}

OpDef::OpDef(const char* type) : operator_(OperatorNamed(type)), aiCore_(operator_)
{
    operator_.defined = true;
}

OpParamDef& OpDef::Input(const char* name)
{
    return HandleNamed(operator_.prototype.inputs, name);
}

OpParamDef& OpDef::Output(const char* name)
{
    return HandleNamed(operator_.prototype.outputs, name);
}

OpAttrDef& OpDef::Attr(const char* name)
{
    return HandleNamed(operator_.attrs, name);
}

OpDef& OpDef::SetInferShape(gert::OpImplRegisterV2::InferShapeKernelFunc function)
{
    operator_.inferShape = function;
    return *this;
}

OpDef& OpDef::SetInferDataType(gert::OpImplRegisterV2::InferDataTypeKernelFunc function)
{
    operator_.inferDataType = function;
    return *this;
}
} // namespace ops
