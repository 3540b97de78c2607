#pragma once

#include "ascendc/host_api/tiling/template_argument.h"

ASCENDC_TPL_ARGS_DECL(SquarePlus, ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_FLOAT16, ASCENDC_TPL_INPUT(0)),
                      ASCENDC_TPL_UINT_DECL(BUFFERS, ASCENDC_TPL_2_BW, ASCENDC_TPL_UI_RANGE, 1, 1, 2), );

ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT),
                                     ASCENDC_TPL_UINT_SEL(BUFFERS, ASCENDC_TPL_UI_LIST, 1, 2)),
                ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT16),
                                     ASCENDC_TPL_UINT_SEL(BUFFERS, ASCENDC_TPL_UI_LIST, 1, 2)), );

struct SquarePlusTilingData {
    int64_t elements;
    int64_t share;
    float offset;
};
