// As msopgen writes it: tiling, shape inference and the OpDef in one file.
#include "log/log.h"
#include "polynomial_tiling.h"
#include "register/op_def_registry.h"
#include "shares.h"

namespace optiling {
template <typename Data>
static ge::graphStatus Finish(gert::TilingContext* context, Data& data, uint64_t key)
{
    const uint32_t elements = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
    data.split.set_elements(elements);
    data.split.set_cores(3);
    data.split.set_share(ShareOf(elements, data.split.get_cores()));
    data.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(data.GetDataSize());
    context->SetBlockDim(data.split.get_cores());
    return context->SetTilingKey(key);
}

static ge::graphStatus TilingFunc(gert::TilingContext* context)
{
    const ge::Format format = context->GetInputDesc(0)->GetStorageFormat();
    OP_CHECK_IF(format != ge::FORMAT_NCHW, OP_LOGE(context, "x is not NCHW"), return ge::GRAPH_FAILED);
    const gert::Tensor* coefficients = context->GetInputTensor(1);
    const int64_t terms = coefficients->GetShapeSize();
    OP_CHECK_IF(terms > 8, OP_LOGE_FOR_INVALID_SHAPESIZE(context, "coefficients", terms, "at most 8"),
                return ge::GRAPH_FAILED);
    if (terms == 1) {
        ConstantTilingData data;
        data.set_value(*coefficients->GetData<float>());
        return Finish(context, data, 20);
    }
    PolynomialTilingData data;
    data.set_terms(terms);
    std::copy_n(coefficients->GetData<float>(), terms, data.get_coefficients());
    return Finish(context, data, 10);
}
} // namespace optiling

namespace ge {
static graphStatus InferShape(gert::InferShapeContext* context)
{
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    return GRAPH_SUCCESS;
}
} // namespace ge

namespace ops {
class Polynomial : public OpDef {
public:
    explicit Polynomial(const char* name) : OpDef(name)
    {
        Input("x").DataType({ge::DT_FLOAT}).Format({ge::FORMAT_NCHW});
        Input("coefficients").DataType({ge::DT_FLOAT}).ValueDepend(REQUIRED);
        Output("y").DataType({ge::DT_FLOAT}).Format({ge::FORMAT_NCHW});
        SetInferShape(ge::InferShape);
        OpAICoreConfig config;
        config.ExtendCfgInfo("opFile.value", "horner");
        AICore().SetTiling(optiling::TilingFunc).AddConfig("ascend910b", config);
    }
};
OP_ADD(Polynomial);

// It sorts before Polynomial.
class Blank : public OpDef {
public:
    explicit Blank(const char* name) : OpDef(name) {}
};
OP_ADD(Blank);
} // namespace ops
