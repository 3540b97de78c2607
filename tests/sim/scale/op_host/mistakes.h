// Scale computes y = x * factor. Its attr `mistake` names a rule to break, so that one build serves every test.
#pragma once

#include <cstring>

inline bool Is(const char* mistake, const char* name)
{
    return strcmp(mistake, name) == 0;
}
