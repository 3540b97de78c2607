// What the simulator has of this header is in kernel_operator.h.
#include "kernel_operator.h"
