// The HCCL windows of a group: which accesses of different ranks are ordered, and who waits for a flag.
//
// A flag is a store of up to 32 bytes to another rank's window. It may meet that rank's loads at any time. A load that
// sees it orders the loading core after all that the storing core knew to be over. Nothing else orders two ranks.
#pragma once

#include "core.h"

namespace opgen::device {

// Before a copy. If it touches a window, other cores may run first. One that keeps loading the same bytes of its own
// window waits until they are written.
void GiveWayAtWindow(size_t region, const Span& span, bool writes);

void RecordWindowRead(size_t region, const Span& span, Pipe pipe, std::vector<Span>& unwritten);
void RecordWindowWrite(size_t region, const Span& span, Pipe pipe);

// What a core has learnt passes to the later launches of its rank, which also follow all of this one.
void EndCoreForWindows();
void EndLaunchForWindows();

} // namespace opgen::device
