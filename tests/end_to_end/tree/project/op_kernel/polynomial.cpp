// The OpDef names another file for the 910B.
#include "kernel_operator.h"

extern "C" __global__ __aicore__ void polynomial(GM_ADDR, GM_ADDR, GM_ADDR, GM_ADDR, GM_ADDR) {}
