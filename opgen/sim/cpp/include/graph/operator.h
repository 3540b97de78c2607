// Graphs are not modelled. Host code includes this for the types that it brings.
#pragma once

#include "graph/tensor.h"
