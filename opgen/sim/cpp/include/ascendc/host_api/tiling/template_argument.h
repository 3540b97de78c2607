#pragma once

#include "sim/template_keys.h"

// Host code counts on the vendor's header to declare it.
namespace AscendC {
}
