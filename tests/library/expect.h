// A unit test is a program that reports each false expectation, and returns Failures() from main.
#pragma once

#include <cstdio>

#define EXPECT(...) Expect((__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)

inline int& Failures()
{
    static int count = 0;
    return count;
}

inline void Expect(bool holds, const char* text, const char* file, int line)
{
    constexpr int kMostReported = 20; // and so the count fits an exit status
    if (!holds && Failures() < kMostReported) {
        std::fprintf(stderr, "%s:%d: expected %s\n", file, line, text);
        ++Failures();
    }
}
