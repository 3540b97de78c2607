#pragma once

#include "opdev/common_types.h"

namespace op {
ge::AscendString ToString(const Shape& shape);
void ToShape(const int64_t* dims, uint64_t rank, Shape& shape);
void ToShape(const ShapeVector& dims, Shape& shape);
ShapeVector ToShapeVector(const Shape& shape);
bool CheckBroadcastShape(const Shape& left, const Shape& right);
bool BroadcastInferShape(const Shape& left, const Shape& right, Shape& result);
} // namespace op
