// AscendC for the simulator. An operator includes its kernel once per signature at -O0, so these headers use no
// standard library, and their templates only forward to the untyped runtime.
#pragma once

#include "opgen_kernel/language.h"
#include "opgen_kernel/scalars.h"
#include "opgen_kernel/tensors.h"
#include "opgen_kernel/synchronisation.h"
#include "opgen_kernel/queues.h"
#include "opgen_kernel/copies.h"
#include "opgen_kernel/masks.h"
#include "opgen_kernel/elementwise.h"
#include "opgen_kernel/rearrangement.h"
#include "opgen_kernel/reductions.h"
#include "opgen_kernel/sorting.h"

// The build defines this for a kernel that opgen wrote whole, which therefore cannot use the rest.
#ifndef OPGEN_GENERATED_KERNEL
#include "opgen_kernel/hand_written/builtins.h"
#include "opgen_kernel/hand_written/conveniences.h"
#include "opgen_kernel/hand_written/instructions.h"
#include "opgen_kernel/hand_written/internals.h"
#include "opgen_kernel/hand_written/tiling.h"
#include "opgen_kernel/high_level/functions.h"
#include "opgen_kernel/high_level/tensors.h"
#endif

// The device has no double. An incomplete type can still be named in a type trait.
struct DoubleIsIllegalInAKernel;
#ifdef __clang__
#pragma clang diagnostic ignored "-Wkeyword-macro"
#endif
#define double DoubleIsIllegalInAKernel
// The device compiler's own name for the type. Some host compilers have a different type of this name.
#define __bf16 bfloat16_t
