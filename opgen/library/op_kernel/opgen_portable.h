// For headers that both the host and the AI Core's scalar unit compile. Their code is C++11 without the standard
// library, the heap, doubles, strings, lambdas, pointers to members or recursion.

#ifndef OPGEN_PORTABLE_H
#define OPGEN_PORTABLE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __CCE_AICORE__
#include "kernel_operator.h"
#define OPGEN_INLINE __aicore__ inline
#else
#define OPGEN_INLINE inline
#endif

#endif // OPGEN_PORTABLE_H
