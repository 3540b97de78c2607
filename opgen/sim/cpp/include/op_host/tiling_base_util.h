#pragma once

#include "register/op_impl_registry.h"
#include "util/platform_util.h"

namespace Ops::Base {
inline const gert::Shape& EnsureNotScalar(const gert::Shape& shape)
{
    static const gert::Shape oneElement = {1};
    return shape.IsScalar() ? oneElement : shape;
}
} // namespace Ops::Base
