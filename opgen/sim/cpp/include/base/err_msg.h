// Reports for the user. Host code logs the same text beside them, so they are dropped.
#pragma once

namespace simhost {
template <typename... Arguments>
void Ignore(const Arguments&...)
{
}
} // namespace simhost

// The arguments are not evaluated, as in CANN at its default log level.
#define SIM_DROP(...)                       \
    do {                                    \
        if (false) {                        \
            ::simhost::Ignore(__VA_ARGS__); \
        }                                   \
    } while (false)

#define REPORT_INNER_ERR_MSG SIM_DROP
