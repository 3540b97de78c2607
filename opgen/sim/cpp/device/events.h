// The flags between pipes, as the queues and the compound instructions use them within a call.
#pragma once

#include "core.h"

namespace opgen::device {

constexpr uint8_t EventOf(Pipe source, Pipe target)
{
    return static_cast<uint8_t>(source * 8 + target);
}

// Sets a flag under an id that nothing else holds, and returns the id.
int8_t SetReservedFlag(uint8_t event);
void WaitReservedFlag(uint8_t event, int8_t id);
// A flag that is set and waited for at once.
void OrderPipes(Pipe earlier, Pipe later);
void DrainPipes();
void CheckNoFlagIsSet();

} // namespace opgen::device
