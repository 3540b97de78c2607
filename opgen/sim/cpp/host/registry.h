// All that the loaded operator has registered.
#pragma once

#include <list>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "opdev/op_arg_def.h"
#include "register/op_def.h"
#include "register/tilingdata_base.h"
#include "sim/registration.h"

namespace aicpu {
class CpuKernel;
}

namespace simhost {
struct AttrValue {
    AttrValue() = default;
    explicit AttrValue(const Arg& arg);

    ArgKind kind = ArgKind::Int;
    // A bool or a float fills only the first bytes.
    union {
        int64_t integer = 0;
        bool boolean;
        float single;
        double real;
    };
    std::string text;
    std::vector<int64_t> ints;
    std::vector<float> floats;
};

struct AttrDef {
    explicit AttrDef(const char* name) : name(name), handle(*this) {}
    std::string name;
    bool required = true;
    AttrValue fallback;
    ops::OpAttrDef handle;
};

// Column n of the dtypes and formats of all parameters is one signature.
struct Parameter {
    explicit Parameter(const char* name) : name(name), handle(*this) {}
    std::string name;
    ops::Option option = ops::REQUIRED;
    bool isValueRead = false; // by ValueDepend
    std::vector<ge::DataType> types;
    std::vector<ge::DataType> typesOfAllColumns;
    std::vector<ge::Format> formats;
    std::vector<ge::Format> unknownShapeFormats;
    std::vector<ge::Format> formatsOfAllColumns;
    ops::OpParamDef handle;
};

struct Prototype {
    std::list<Parameter> inputs;
    std::list<Parameter> outputs;
    std::map<std::string, std::string> settings; // from ExtendCfgInfo
    bool needsSupportCheck = false;
};

struct Operator {
    std::string type;
    bool defined = false;
    Prototype prototype;
    std::list<AttrDef> attrs;
    std::map<std::string, const Prototype*> configs; // by SoC family

    gert::OpImplRegisterV2::InferShapeKernelFunc inferShape = nullptr;
    gert::OpImplRegisterV2::InferShapeRangeKernelFunc inferShapeRange = nullptr;
    optiling::OP_CHECK_FUNC checkSupport = nullptr;
    gert::OpImplRegisterV2::InferDataTypeKernelFunc inferDataType = nullptr;
    gert::OpImplRegisterV2::TilingKernelFunc tiling = nullptr;
    gert::OpImplRegisterV2::TilingParseFunc tilingParse = nullptr;
    std::set<size_t> readInputs; // those whose values inference or tiling reads, by IR index
    void* compileInfo = nullptr;
    size_t tilingCapacity = 0;

    aicpu::CpuKernel* (*createCpuKernel)() = nullptr;
    std::map<std::string, uint64_t> cpuTypes;

    bool ReadsValuesOf(size_t irIndex) const;
    // The inputs and then the outputs as a SoC family has them. None if the OpDef does not list it.
    std::vector<const Parameter*> ParametersOn(const std::string& family) const;
};

struct KernelVariant {
    std::string opType;
    std::string signature;
    KernelThunk thunk;
    unsigned parameterCount;
};

std::map<std::string, Operator>& Operators();
Operator& OperatorNamed(const std::string& type);
std::vector<KernelVariant>& KernelVariants();
std::map<std::string, TilingLayout>& TilingLayouts(); // by the key of their registration
const char* NameOf(ArgKind kind);
} // namespace simhost
