// CANN's type promotion for tensors and scalars. Absent arguments take no part.
#ifndef OPGEN_API_PROMOTION_H
#define OPGEN_API_PROMOTION_H

#include <complex>

#include "api_checks.h"

namespace opapi {

enum class Category { kBool, kInteger, kFloat, kComplex };

inline bool IsNarrowFloat(op::DataType dtype)
{
    return dtype == ge::DT_FLOAT16 || dtype == ge::DT_BF16 || dtype == ge::DT_FLOAT8_E5M2 ||
           dtype == ge::DT_FLOAT8_E4M3FN || dtype == ge::DT_FLOAT8_E8M0;
}

// A scalar reaches the kernel in this dtype, so that it is never rounded to a narrow float.
inline op::DataType Widened(op::DataType dtype)
{
    return IsNarrowFloat(dtype) ? ge::DT_FLOAT : dtype;
}

inline Category CategoryOf(op::DataType dtype)
{
    if (op::IsComplexType(dtype)) {
        return Category::kComplex;
    }
    if (op::IsFloatingType(Widened(dtype))) {
        return Category::kFloat;
    }
    return dtype == ge::DT_BOOL ? Category::kBool : Category::kInteger;
}

// DT_UNDEFINED if the table has no common dtype for them.
inline op::DataType PromoteTensors(const std::vector<const aclTensor*>& tensors)
{
    op::DataType common = kAnyDtype;
    for (const aclTensor* tensor : tensors) {
        if (tensor != nullptr && tensor->GetDataType() != common && common != ge::DT_UNDEFINED) {
            common = common == kAnyDtype ? tensor->GetDataType() : op::PromoteType(common, tensor->GetDataType());
        }
    }
    return common;
}

// A scalar changes the tensors' dtype only if it is of a higher category.
inline op::DataType PromoteWithScalar(op::DataType dtype, const aclScalar* scalar)
{
    if (scalar == nullptr || dtype == kAnyDtype || dtype == ge::DT_UNDEFINED ||
        CategoryOf(scalar->GetDataType()) <= CategoryOf(dtype)) {
        return dtype;
    }
    switch (CategoryOf(scalar->GetDataType())) {
        case Category::kComplex:
            return dtype == ge::DT_DOUBLE ? ge::DT_COMPLEX128 : ge::DT_COMPLEX64;
        case Category::kFloat:
            return ge::DT_FLOAT;
        default:
            return op::PromoteType(dtype, scalar->GetDataType());
    }
}

inline op::DataType PromoteToFloat(op::DataType dtype)
{
    return op::IsIntegralType(dtype) || dtype == ge::DT_BOOL ? ge::DT_FLOAT : dtype;
}

// For a type variable that only scalars have: the scalar's own dtype, or else the first choice that is no lower.
inline op::DataType NearestDtype(const aclScalar* scalar, std::initializer_list<op::DataType> choices)
{
    if (scalar == nullptr) {
        return kAnyDtype;
    }
    if (op::CheckType(scalar->GetDataType(), choices)) {
        return scalar->GetDataType();
    }
    for (const op::DataType choice : choices) {
        if (CategoryOf(choice) >= CategoryOf(scalar->GetDataType())) {
            return choice;
        }
    }
    return *choices.begin();
}

// Whether an integer type or bool has this scalar's value, of which `real` may be only the nearest double.
inline bool HoldsInteger(op::DataType dtype, const aclScalar* scalar, double real)
{
    const bool isSigned =
        dtype == ge::DT_INT8 || dtype == ge::DT_INT16 || dtype == ge::DT_INT32 || dtype == ge::DT_INT64;
    const int bits = dtype == ge::DT_BOOL ? 1 : 8 * static_cast<int>(op::TypeSize(dtype)) - (isSigned ? 1 : 0);
    if (CategoryOf(scalar->GetDataType()) == Category::kInteger && real > 0) {
        return bits == 64 || scalar->ToUint64() >> bits == 0;
    }
    const double limit = std::ldexp(1.0, bits);
    return real == std::trunc(real) && real >= (isSigned ? -limit : 0.0) && real < limit;
}

// A scalar may be rounded on its way to a float type, but it may not wrap, overflow, or lose a fraction or a part.
inline bool CheckScalar(const char* name, const aclScalar* scalar, op::DataType dtype)
{
    if (scalar == nullptr) {
        return true;
    }
    std::complex<double> value;
    if (scalar->GetDataType() == ge::DT_COMPLEX128) {
        value = *static_cast<const std::complex<double>*>(scalar->GetData());
    } else if (scalar->GetDataType() == ge::DT_COMPLEX64) {
        value = *static_cast<const std::complex<float>*>(scalar->GetData());
    } else {
        value = scalar->ToDouble();
    }
    bool fits = value.imag() == 0 || op::IsComplexType(dtype);
    if (CategoryOf(dtype) <= Category::kInteger) {
        fits = fits && HoldsInteger(dtype, scalar, value.real());
    } else if (dtype != ge::DT_DOUBLE && dtype != ge::DT_COMPLEX128) {
        for (const double part : {value.real(), value.imag()}) {
            fits = fits && std::isinf(static_cast<float>(part)) == std::isinf(part);
        }
    }
    if (!fits) {
        OP_LOGE(ACLNN_ERR_PARAM_INVALID, "%s has a value that %s cannot hold.", name,
                op::ToString(Widened(dtype)).GetString());
    }
    return fits;
}

inline bool CheckCastable(const char* name, const aclTensor* output, op::DataType result)
{
    if (output != nullptr && output->GetDataType() != result && !op::CanCast(result, output->GetDataType())) {
        OP_LOGE(ACLNN_ERR_PARAM_INVALID, "The result is %s, which cannot be cast to the %s of %s.",
                op::ToString(result).GetString(), op::ToString(output->GetDataType()).GetString(), name);
        return false;
    }
    return true;
}

} // namespace opapi

#endif // OPGEN_API_PROMOTION_H
