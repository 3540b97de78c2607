#include "shares.h"

#include "util/math_util.h"

uint32_t ShareOf(uint32_t elements, uint32_t cores)
{
    return Ops::Base::CeilAlign(Ops::Base::CeilDiv(elements, cores), 8U);
}
