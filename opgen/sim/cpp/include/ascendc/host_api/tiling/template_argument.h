#pragma once

#include "sim/template_keys.h"
