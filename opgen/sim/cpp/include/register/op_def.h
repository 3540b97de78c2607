// The definition of an operator: its tensors, attrs, dtype combinations and SoCs.
//
// The classes are handles to the runtime's own records, which keeps the standard containers out of this header.
#pragma once

#include "register/op_impl_registry.h"

namespace simhost {
struct AttrDef;
struct Parameter;
struct Prototype;

// Stands for a std::vector parameter: takes a braced list or a vector.
template <typename T>
struct Items {
    Items(const T* first, size_t count) : first(first), count(count) {}
    Items(const std::initializer_list<T>& items) : Items(items.begin(), items.size()) {}
    template <typename Vector, typename = typename Vector::allocator_type>
    Items(const Vector& items) : first(items.data()), count(items.size())
    {
    }
    const T* first;
    size_t count;
};
} // namespace simhost

namespace ge {
class AscendString;
class Operator;
} // namespace ge

#define FUNC_CHECK_SUPPORTED "check_supported"

namespace optiling {
using OP_CHECK_FUNC = ge::graphStatus (*)(const ge::Operator& op, ge::AscendString& result);

class OpCheckFuncHelper {
public:
    OpCheckFuncHelper(const ge::AscendString& checkType, const ge::AscendString& opType, OP_CHECK_FUNC function);
};
} // namespace optiling

namespace ops {
enum Option { IGNORE = 0, OPTIONAL = 1, REQUIRED = 2, DYNAMIC = 3, VIRTUAL = 4 };

class OpParamDef {
public:
    explicit OpParamDef(simhost::Parameter& parameter) : parameter_(parameter) {}
    OpParamDef& ParamType(Option option);
    OpParamDef& DataType(simhost::Items<ge::DataType> types);
    OpParamDef& DataTypeList(simhost::Items<ge::DataType> types);
    OpParamDef& Format(simhost::Items<ge::Format> formats);
    OpParamDef& FormatList(simhost::Items<ge::Format> formats);
    OpParamDef& UnknownShapeFormat(simhost::Items<ge::Format> formats);
    OpParamDef& ValueDepend(Option option);
    // These steer only the aclnn code that CANN can generate from a definition.
    OpParamDef& AutoContiguous()
    {
        return *this;
    }
    OpParamDef& Scalar()
    {
        return *this;
    }
    OpParamDef& ScalarList()
    {
        return *this;
    }
    OpParamDef& IgnoreContiguous()
    {
        return *this;
    }
    OpParamDef& Version(uint32_t)
    {
        return *this;
    }

private:
    simhost::Parameter& parameter_;
};

class OpAttrDef {
public:
    explicit OpAttrDef(simhost::AttrDef& attr) : attr_(attr) {}
    OpAttrDef& AttrType(Option option);
    OpAttrDef& Version(uint32_t)
    {
        return *this;
    }
    OpAttrDef& Bool(bool value = false);
    OpAttrDef& Float(float value = 0);
    OpAttrDef& Int(int64_t value = 0);
    OpAttrDef& String(const char* value = "");
    OpAttrDef& ListFloat(simhost::Items<float> values = std::initializer_list<float>());
    OpAttrDef& ListInt(simhost::Items<int64_t> values = std::initializer_list<int64_t>());

private:
    simhost::AttrDef& attr_;
};

// Replaces, for some SoCs, the tensors that it names. Most of its flags steer only the device compiler.
class OpAICoreConfig {
public:
    explicit OpAICoreConfig(const char* soc = nullptr);
    OpParamDef& Input(const char* name);
    OpParamDef& Output(const char* name);
    OpAICoreConfig& DynamicCompileStaticFlag(bool)
    {
        return *this;
    }
    OpAICoreConfig& DynamicFormatFlag(bool)
    {
        return *this;
    }
    OpAICoreConfig& DynamicRankSupportFlag(bool)
    {
        return *this;
    }
    OpAICoreConfig& DynamicShapeSupportFlag(bool)
    {
        return *this;
    }
    OpAICoreConfig& NeedCheckSupportFlag(bool isNeeded);
    OpAICoreConfig& PrecisionReduceFlag(bool)
    {
        return *this;
    }
    OpAICoreConfig& ExtendCfgInfo(const char* key, const char* value);

private:
    friend class OpAICoreDef;
    simhost::Prototype* prototype_;
};

class OpAICoreDef {
public:
    explicit OpAICoreDef(simhost::Operator& owner) : operator_(owner) {}
    OpAICoreDef& SetTiling(gert::OpImplRegisterV2::TilingKernelFunc function);
    OpAICoreDef& SetCheckSupport(optiling::OP_CHECK_FUNC function);
    OpAICoreDef& AddConfig(const char* soc);
    OpAICoreDef& AddConfig(const char* soc, OpAICoreConfig& config);

private:
    simhost::Operator& operator_;
};

class OpDef {
public:
    explicit OpDef(const char* type);
    OpParamDef& Input(const char* name);
    OpParamDef& Output(const char* name);
    OpAttrDef& Attr(const char* name);
    OpDef& SetInferShape(gert::OpImplRegisterV2::InferShapeKernelFunc function);
    OpDef& SetInferDataType(gert::OpImplRegisterV2::InferDataTypeKernelFunc function);
    OpAICoreDef& AICore()
    {
        return aiCore_;
    }

private:
    simhost::Operator& operator_;
    OpAICoreDef aiCore_;
};
} // namespace ops
