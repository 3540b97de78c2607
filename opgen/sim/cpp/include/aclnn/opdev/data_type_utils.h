#pragma once

#include "opdev/common_types.h"

namespace op {
bool CheckType(DataType dataType, const std::initializer_list<DataType>& allowed);
bool IsComplexType(DataType dataType);
bool IsFloatingType(DataType dataType);
bool IsIntegralType(DataType dataType, bool includeBool = false);
bool CanCast(DataType from, DataType to);
// DT_UNDEFINED if the two have no common type.
DataType PromoteType(DataType left, DataType right);
ge::AscendString ToString(const std::initializer_list<DataType>& dataTypes);

constexpr DataType ToOpDataType(aclDataType dataType)
{
    return dataType == ACL_DT_UNDEFINED ? ge::DT_UNDEFINED : static_cast<DataType>(dataType);
}
} // namespace op
