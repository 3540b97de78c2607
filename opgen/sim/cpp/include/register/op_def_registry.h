#pragma once

#include "register/op_def.h"

#define OP_ADD(opType, ...) static opType simDefinitionOf##opType(#opType)
