// Registers an operator's shape inference, dtype inference and tiling.
#pragma once

#include "exe_graph/runtime/infer_datatype_context.h"
#include "exe_graph/runtime/infer_shape_context.h"
#include "exe_graph/runtime/infer_shape_range_context.h"
#include "exe_graph/runtime/tiling_context.h"
#include "exe_graph/runtime/tiling_parse_context.h"

namespace simhost {
struct Operator;
}

namespace gert {
class OpImplRegisterV2 {
public:
    using InferShapeKernelFunc = ge::graphStatus (*)(InferShapeContext*);
    using InferShapeRangeKernelFunc = ge::graphStatus (*)(InferShapeRangeContext*);
    using InferDataTypeKernelFunc = ge::graphStatus (*)(InferDataTypeContext*);
    using TilingKernelFunc = ge::graphStatus (*)(TilingContext*);
    using TilingParseFunc = ge::graphStatus (*)(TilingParseContext*);

    explicit OpImplRegisterV2(const char* opType);
    OpImplRegisterV2& InferShape(InferShapeKernelFunc function);
    OpImplRegisterV2& InferShapeRange(InferShapeRangeKernelFunc function);
    OpImplRegisterV2& InferDataType(InferDataTypeKernelFunc function);
    OpImplRegisterV2& InferOutDataTypeSameWithFirstInput();
    OpImplRegisterV2& Tiling(TilingKernelFunc function, size_t maxTilingDataSize = 2048);
    template <typename T>
    OpImplRegisterV2& TilingParse(TilingParseFunc function)
    {
        static T compileInfo;
        return TilingParse(function, &compileInfo);
    }
    OpImplRegisterV2& InputsDataDependency(std::initializer_list<int32_t> inputs);
    OpImplRegisterV2& TilingInputsDataDependency(std::initializer_list<int32_t> inputs)
    {
        return InputsDataDependency(inputs);
    }
    // The simulator chooses a binary by the OpDef alone, and passes no attrs but the OpDef's.
    OpImplRegisterV2& GenSimplifiedKey(ge::graphStatus (*)(TilingContext*, char*))
    {
        return *this;
    }
    template <typename... Value>
    OpImplRegisterV2& PrivateAttr(const char*, const Value&...)
    {
        return *this;
    }

private:
    OpImplRegisterV2& TilingParse(TilingParseFunc function, void* compileInfo);
    simhost::Operator* operator_;
};
} // namespace gert

#define SIM_REGISTER_IMPL(name, opType) \
    gert::OpImplRegisterV2 name __attribute__((unused)) = gert::OpImplRegisterV2(#opType)
#define IMPL_OP_INFERSHAPE(opType) SIM_REGISTER_IMPL(simInferShapeOf##opType, opType)
#define IMPL_OP_OPTILING(opType) SIM_REGISTER_IMPL(simTilingOf##opType, opType)
#define IMPL_OP(opType) SIM_REGISTER_IMPL(simImplOf##opType, opType)
