// The names, sizes and promotion rules of dtypes and formats.
#include "graph/utils/type_utils.h"
#include <algorithm>
#include <string>

#include "opdev/data_type_utils.h"
#include "opdev/format_utils.h"

using namespace ge;

namespace {
struct TypeFacts {
    DataType type;
    const char* name;
    int bytes;
};

#define TYPE(name, bytes) {name, #name, bytes}
constexpr TypeFacts kTypes[] = {
    TYPE(DT_BOOL, 1),     TYPE(DT_INT8, 1),        TYPE(DT_INT16, 2),         TYPE(DT_INT32, 4),
    TYPE(DT_INT64, 8),    TYPE(DT_UINT8, 1),       TYPE(DT_UINT16, 2),        TYPE(DT_UINT32, 4),
    TYPE(DT_UINT64, 8),   TYPE(DT_FLOAT16, 2),     TYPE(DT_BF16, 2),          TYPE(DT_FLOAT, 4),
    TYPE(DT_DOUBLE, 8),   TYPE(DT_COMPLEX32, 4),   TYPE(DT_COMPLEX64, 8),     TYPE(DT_COMPLEX128, 16),
    TYPE(DT_HIFLOAT8, 1), TYPE(DT_FLOAT8_E5M2, 1), TYPE(DT_FLOAT8_E4M3FN, 1), TYPE(DT_FLOAT8_E8M0, 1),
    TYPE(DT_STRING, -1),
};
#undef TYPE

TypeFacts FactsOf(DataType type)
{
    for (const TypeFacts& facts : kTypes) {
        if (facts.type == type) {
            return facts;
        }
    }
    return {type, "DT_UNDEFINED", -1};
}

// Of two of these the later wins, but for the pairs in kWidenedPairs.
constexpr DataType kPromotionOrder[] = {DT_BOOL,      DT_UINT8,     DT_INT8,      DT_INT16, DT_INT32,
                                        DT_INT64,     DT_BF16,      DT_FLOAT16,   DT_FLOAT, DT_DOUBLE,
                                        DT_COMPLEX32, DT_COMPLEX64, DT_COMPLEX128};

struct WidenedPair {
    DataType earlier;
    DataType later;
    DataType result;
};

constexpr WidenedPair kWidenedPairs[] = {
    {DT_UINT8, DT_INT8, DT_INT16},
    {DT_BF16, DT_FLOAT16, DT_FLOAT},
    {DT_BF16, DT_COMPLEX32, DT_COMPLEX64},
    {DT_FLOAT, DT_COMPLEX32, DT_COMPLEX64},
    {DT_DOUBLE, DT_COMPLEX32, DT_COMPLEX128},
    {DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128},
};
} // namespace

int ge::GetSizeByDataType(DataType dataType)
{
    return FactsOf(dataType).bytes;
}

size_t aclDataTypeSize(aclDataType dataType)
{
    return std::max(0, GetSizeByDataType(op::ToOpDataType(dataType)));
}

namespace op {
size_t TypeSize(DataType dataType)
{
    // CANN takes a type without a size to be as wide as the widest.
    const int bytes = GetSizeByDataType(dataType);
    return bytes > 0 ? bytes : GetSizeByDataType(DT_COMPLEX128);
}

ge::AscendString ToString(DataType dataType)
{
    return FactsOf(dataType).name;
}

ge::AscendString ToString(const std::initializer_list<DataType>& dataTypes)
{
    std::string names;
    for (DataType dataType : dataTypes) {
        names += (names.empty() ? "" : ", ") + std::string(FactsOf(dataType).name);
    }
    return ("[" + names + "]").c_str();
}

bool CheckType(DataType dataType, const std::initializer_list<DataType>& allowed)
{
    return std::find(allowed.begin(), allowed.end(), dataType) != allowed.end();
}

bool IsComplexType(DataType dataType)
{
    return CheckType(dataType, {DT_COMPLEX32, DT_COMPLEX64, DT_COMPLEX128});
}

bool IsFloatingType(DataType dataType)
{
    return CheckType(dataType, {DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_HIFLOAT8, DT_FLOAT8_E5M2, DT_FLOAT8_E4M3FN,
                                DT_FLOAT8_E8M0});
}

bool IsIntegralType(DataType dataType, bool includeBool)
{
    return (includeBool && dataType == DT_BOOL) ||
           CheckType(dataType, {DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8, DT_UINT16, DT_UINT32, DT_UINT64});
}

bool CanCast(DataType from, DataType to)
{
    const bool dropsImaginary = IsComplexType(from) && !IsComplexType(to);
    const bool dropsFraction = IsFloatingType(from) && IsIntegralType(to);
    return !dropsImaginary && !dropsFraction && (to != DT_BOOL || from == DT_BOOL);
}

DataType PromoteType(DataType left, DataType right)
{
    if (left == right) {
        return left;
    }
    // CANN's table is not symmetric here: the wide unsigned types meet complex ones only from the left.
    if (CheckType(left, {DT_UINT16, DT_UINT32, DT_UINT64}) && CheckType(right, {DT_COMPLEX64, DT_COMPLEX128})) {
        return left == DT_UINT64 ? DT_COMPLEX128 : right;
    }
    const DataType* end = std::end(kPromotionOrder);
    const DataType* leftPlace = std::find(kPromotionOrder, end, left);
    const DataType* rightPlace = std::find(kPromotionOrder, end, right);
    const auto [earlier, later] = std::minmax(leftPlace, rightPlace);
    if (later == end) {
        return DT_UNDEFINED;
    }
    for (const WidenedPair& pair : kWidenedPairs) {
        if (pair.earlier == *earlier && pair.later == *later) {
            return pair.result;
        }
    }
    return *later;
}

bool IsPrivateFormat(Format format)
{
    return format == FORMAT_NC1HWC0 || format == FORMAT_NC1HWC0_C04 || format == FORMAT_NDC1HWC0 ||
           format == FORMAT_FRACTAL_Z || format == FORMAT_FRACTAL_Z_3D || format == FORMAT_FRACTAL_NZ;
}

ge::AscendString ToString(Format format)
{
    switch (format) {
        case FORMAT_ND:
            return "ND";
        case FORMAT_NCHW:
            return "NCHW";
        case FORMAT_NHWC:
            return "NHWC";
        case FORMAT_NC1HWC0:
            return "NC1HWC0";
        case FORMAT_FRACTAL_NZ:
            return "FRACTAL_NZ";
        default:
            return ("format " + std::to_string(format)).c_str();
    }
}
} // namespace op

std::string ge::TypeUtils::DataTypeToSerialString(DataType type)
{
    return op::ToString(type).GetString();
}

std::string ge::TypeUtils::FormatToSerialString(Format format)
{
    return op::ToString(format).GetString();
}
