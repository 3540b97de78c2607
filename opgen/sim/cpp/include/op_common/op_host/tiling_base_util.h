#pragma once

#include "register/op_impl_registry.h"
#include "util/platform_util.h"

namespace Ops::Base {
template <typename Context>
bool IsRegbaseSocVersion(const Context* context)
{
    return platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCurNpuArch() == NpuArch::DAV_3510;
}

inline const gert::Shape& EnsureNotScalar(const gert::Shape& shape)
{
    static const gert::Shape oneElement = {1};
    return shape.IsScalar() ? oneElement : shape;
}
} // namespace Ops::Base
