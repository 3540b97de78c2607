// TPipe's layout of UB, and the life of a queue's buffers.
#include "local_memory.h"

namespace opgen::device {
namespace {

constexpr size_t kMostBuffers = 64;
constexpr int32_t kFirstQueueEventId = 8; // in the trace, where a queue's flags go by their buffer

const char* NameOf(TPosition source, TPosition target)
{
    return source == TPosition::GM      ? "VECIN"
           : source == TPosition::VECIN ? "VECIN-VECOUT"
           : target == TPosition::GM    ? "VECOUT"
                                        : "VECCALC";
}

// The pipes that fill and that drain a queue's buffers.
uint8_t EventOf(TPosition source, TPosition target)
{
    const Pipe producer = source == TPosition::GM || source == TPosition::VECIN ? kLoadPipe : kVectorPipe;
    const Pipe consumer = target == TPosition::GM || target == TPosition::VECOUT ? kStorePipe : kVectorPipe;
    return producer * 8 + consumer;
}

Queue& QueueAt(uint32_t queue, Site site)
{
    core.lastSite = site;
    if (queue == 0 || queue > core.queues.size()) {
        Fail("queue-misuse", site, "InitBuffer was not called for this queue");
    }
    return core.queues[queue - 1];
}

uint32_t AddBuffer(int64_t bytes, uint32_t queue, const UbBuffer& description, Site site)
{
    core.lastSite = site;
    if (bytes <= 0 || core.buffers.size() == kMostBuffers) {
        Fail("queue-misuse", site,
             bytes <= 0 ? "a buffer's length must be positive" : "a kernel has at most 64 buffers");
    }
    const int64_t address = core.ubUsed;
    core.ubUsed += RoundUp(bytes, kBlockBytes);
    if (core.ubUsed > chip.ubReported) {
        Fail("ub-over-budget", site, "the buffers now take ", core.ubUsed, " bytes of UB, and ", chip.name, " has ",
             chip.ubReported);
    }
    core.buffers.push_back({address, core.ubUsed - address, queue, queue == 0 ? Buffer::kPlain : Buffer::kFree, site});
    MarkUndefined(address, core.ubUsed - address);
    if (result->ubMap.size() < core.buffers.size()) {
        UbBuffer& entry = result->ubMap.emplace_back(description);
        entry.offset = static_cast<uint32_t>(address);
        entry.bytes = static_cast<uint32_t>(core.ubUsed - address);
        entry.file = site.file;
        entry.line = site.line;
    }
    return static_cast<uint32_t>(core.buffers.size());
}

void View(Local& tensor, uint32_t number)
{
    const Buffer& buffer = core.buffers[number - 1];
    tensor = {buffer.address, buffer.address + buffer.bytes, number, buffer.generation, tensor.type};
}

Buffer& HeldBuffer(const Local& tensor, uint32_t queue, const char* call, Site site)
{
    if (tensor.buffer == 0 || tensor.buffer > core.buffers.size() || core.buffers[tensor.buffer - 1].queue != queue) {
        Fail("queue-misuse", site, call, " is given a tensor that is not from this queue");
    }
    Buffer& buffer = core.buffers[tensor.buffer - 1];
    if (buffer.state != Buffer::kAllocated || buffer.generation != tensor.generation) {
        Fail("queue-misuse", site, call, " is given a tensor that was ",
             buffer.state == Buffer::kQueued ? "queued" : "freed", " at ", buffer.changed);
    }
    return buffer;
}

void Release(Buffer& buffer, uint32_t number, Buffer::State state, uint8_t event, Site site)
{
    buffer.state = state;
    buffer.changed = site;
    buffer.event = event;
    buffer.released = Signal(event, kFirstQueueEventId + number, site);
}

void Acquire(Local& tensor, uint32_t number, Site site)
{
    Buffer& buffer = core.buffers[number - 1];
    if (buffer.event != 0) {
        Await(buffer.event, kFirstQueueEventId + number, buffer.released, site);
    }
    buffer.state = Buffer::kAllocated;
    buffer.changed = site;
    View(tensor, number);
}

} // namespace

void OpenPipe(Site site)
{
    core.lastSite = site;
    if (core.hasPipe) {
        Fail("queue-misuse", site, "another TPipe is still alive");
    }
    core.hasPipe = true;
    core.ubUsed = 0;
}

void ResetPipe(Site site)
{
    CheckQueuesAtEnd();
    Barrier(kAllPipes, site);
    core.buffers.clear();
    core.queues.clear();
    core.ubUsed = 0;
}

void ClosePipe() noexcept
{
    core.hasPipe = false;
}

uint32_t CreateQueue(TPosition source, TPosition target, int32_t depth, int64_t buffers, int64_t bytes, Site site)
{
    int64_t atPosition = buffers;
    for (const Queue& other : core.queues) {
        atPosition += EventOf(other.source, other.target) == EventOf(source, target) ? other.buffers.size() : 0;
    }
    if (buffers <= 0 || atPosition > chip.eventIds) {
        Fail("queue-misuse", site, NameOf(source, target), " would have ", atPosition,
             " queue buffers; it has from 1 to ", chip.eventIds);
    }
    core.queues.push_back({source, target, depth, {}});
    const auto queue = static_cast<uint32_t>(core.queues.size());
    for (uint32_t slot = 0; slot < buffers; ++slot) {
        core.queues.back().buffers.push_back(
            AddBuffer(bytes, queue, {NameOf(source, target), true, slot, 0, 0, "", 0}, site));
    }
    return queue;
}

uint32_t CreateBuffer(int64_t bytes, Site site)
{
    return AddBuffer(bytes, 0, {"VECCALC", false, 0, 0, 0, "", 0}, site);
}

void ViewBuffer(Local& tensor, uint32_t buffer, int64_t offset, int64_t bytes, Site site)
{
    if (buffer == 0 || buffer > core.buffers.size()) {
        Fail("queue-misuse", site, "InitBuffer was not called for this TBuf");
    }
    View(tensor, buffer);
    if (bytes >= 0) {
        if (offset + bytes > tensor.end - tensor.address) {
            Fail("ub-out-of-bounds", site, "this asks for ", offset + bytes, " bytes of a buffer of ",
                 tensor.end - tensor.address);
        }
        tensor.address += offset;
        tensor.end = tensor.address + bytes;
    }
}

void AllocateTensor(Local& tensor, uint32_t number, Site site)
{
    Queue& queue = QueueAt(number, site);
    for (size_t tried = 0; tried < queue.buffers.size(); ++tried) {
        const uint32_t candidate = queue.buffers[queue.next++ % queue.buffers.size()];
        Buffer& buffer = core.buffers[candidate - 1];
        if (buffer.state == Buffer::kFree) {
            ++buffer.generation;
            MarkUndefined(buffer.address, buffer.bytes);
            return Acquire(tensor, candidate, site);
        }
    }
    Fail("deadlock", site, "no buffer of this queue is free; one has been held since ",
         core.buffers[queue.buffers[0] - 1].changed);
}

void FreeTensor(const Local& tensor, uint32_t number, Site site)
{
    const Queue& queue = QueueAt(number, site);
    const uint8_t forward = EventOf(queue.source, queue.target);
    Release(HeldBuffer(tensor, number, "FreeTensor", site), tensor.buffer, Buffer::kFree, forward % 8 * 8 + forward / 8,
            site);
}

void Enqueue(const Local& tensor, uint32_t number, TPosition source, TPosition target, Site site)
{
    Queue& queue = QueueAt(number, site);
    Buffer& buffer = HeldBuffer(tensor, number, "EnQue", site);
    if (queue.waiting.size() >= static_cast<size_t>(queue.depth)) {
        Fail("queue-misuse", site, "the queue already holds as many tensors as its depth, ", queue.depth);
    }
    Release(buffer, tensor.buffer, Buffer::kQueued, EventOf(source, target), site);
    queue.waiting.push_back(tensor.buffer);
}

void Dequeue(Local& tensor, uint32_t number, Site site)
{
    Queue& queue = QueueAt(number, site);
    if (queue.waiting.empty()) {
        Fail("queue-misuse", site, "DeQue finds the queue empty");
    }
    Acquire(tensor, queue.waiting.front(), site);
    queue.waiting.pop_front();
}

int32_t QueuedTensors(uint32_t number, Site site)
{
    return static_cast<int32_t>(QueueAt(number, site).waiting.size());
}

bool HasFreeBuffer(uint32_t number, Site site)
{
    for (const uint32_t buffer : QueueAt(number, site).buffers) {
        if (core.buffers[buffer - 1].state == Buffer::kFree) {
            return true;
        }
    }
    return false;
}

void CheckQueuesAtEnd()
{
    for (const Buffer& buffer : core.buffers) {
        if (buffer.state == Buffer::kAllocated || buffer.state == Buffer::kQueued) {
            Fail("leak", buffer.changed, "this tensor is never ",
                 buffer.state == Buffer::kQueued ? "dequeued" : "freed");
        }
    }
}

} // namespace opgen::device
