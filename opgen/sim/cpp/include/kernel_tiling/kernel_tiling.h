// Host code includes it through the headers that it shares with a kernel.
#pragma once

#include "../kernel/kernel_tiling/kernel_tiling.h"
