// TPipe, TQue and TBuf. As on the device, queues take their event ids from the pool that FetchEventID reads.
#include "events.h"
#include "operands.h"

namespace opgen::device {

namespace {

constexpr size_t kMaxBuffers = 64;

// The pipes that fill and drain a queue's buffers.
std::pair<Pipe, Pipe> PipesOfQueue(TPosition source, TPosition target)
{
    if (source == TPosition::GM) {
        return {kLoadPipe, kVectorPipe};
    }
    return {target == TPosition::GM ? kVectorPipe : kLoadPipe, kStorePipe};
}

const char* PositionOfQueue(TPosition source, TPosition target)
{
    if (source == TPosition::GM) {
        return "VECIN";
    }
    return target == TPosition::GM ? "VECOUT" : "VECIN-VECOUT";
}

// Before the 950, a vector kernel may also use the little that tiling is not told of.
int64_t UsableUb()
{
    return chip.registerBased ? chip.ubReported : chip.ubPhysical;
}

void ViewLoose(Local& tensor, const Span& span)
{
    Core& core = *running;
    if (!core.loose) {
        core.loose = std::make_unique<Buffer>();
        core.loose->span = {0, UsableUb()};
        core.ub->definedness.Undefine({core.ubUsed, UsableUb()});
    }
    core.loose->created = core.call;
    tensor = {span.begin, span.end, kLooseBuffer, 0, tensor.type};
}

// Returns its number, counted from 1.
uint32_t LayOutBuffer(int64_t bytes, const char* position, bool queued, uint32_t slot)
{
    Core& core = *running;
    if (!core.pipeOpen) {
        Fail("queue-misuse", "the TPipe has been destroyed");
    }
    RequireRange("the length", bytes, 1, UINT32_MAX);
    if (core.buffers.size() - core.retiredBuffers == kMaxBuffers) {
        Fail("queue-misuse", "a kernel may have at most %zu buffers", kMaxBuffers);
    }
    const Span span{core.ubUsed, core.ubUsed + RoundUpToBlock(bytes)};
    if (span.end > UsableUb()) {
        Fail("ub-overflow", "the buffers need %" PRId64 " bytes so far, but %s has %" PRId64, span.end,
             chip.name.c_str(), UsableUb());
    }
    core.ubUsed = span.end;
    core.ub->definedness.Undefine(span);
    Buffer& buffer = core.buffers.emplace_back();
    buffer.span = span;
    buffer.created = buffer.lastChange = core.call;

    core.ubMap.push_back({position, queued, slot, static_cast<uint32_t>(span.begin), static_cast<uint32_t>(span.Size()),
                          core.call.site.file, core.call.site.line});
    std::vector<UbBuffer>& fullest = session.result.ubMap;
    if (fullest.empty() || span.end > fullest.back().offset + fullest.back().bytes) {
        fullest = core.ubMap;
    }
    return static_cast<uint32_t>(core.buffers.size());
}

Queue& FindQueue(uint32_t number)
{
    if (number == 0 || number > running->queues.size() ||
        running->queues[number - 1].firstBuffer < running->retiredBuffers) {
        Fail("queue-misuse", "the queue has had no InitBuffer");
    }
    return running->queues[number - 1];
}

// The buffer of a tensor that the kernel is handing back to a queue.
Buffer& FindHeldBuffer(const Local& tensor, uint32_t queue)
{
    FindQueue(queue);
    if (tensor.buffer == 0 || tensor.buffer > running->buffers.size() ||
        running->buffers[tensor.buffer - 1].queue != queue) {
        Fail("queue-misuse", "the tensor does not belong to this queue");
    }
    Buffer& buffer = running->buffers[tensor.buffer - 1];
    if (buffer.state != Buffer::kHeld || buffer.generation != tensor.generation) {
        Fail("queue-misuse", "the tensor has already been handed back; its buffer last changed hands in %s",
             Describe(buffer.lastChange).c_str());
    }
    return buffer;
}

void HandOver(Buffer& buffer, Buffer::State state, Pipe from, Pipe to)
{
    buffer.state = state;
    buffer.lastChange = running->call;
    buffer.event = EventOf(from, to);
    buffer.eventId = SetReservedFlag(buffer.event);
}

void AwaitHandOver(Buffer& buffer)
{
    if (buffer.eventId >= 0) {
        WaitReservedFlag(buffer.event, buffer.eventId);
        buffer.eventId = -1;
    }
}

void Take(Local& tensor, uint32_t index)
{
    Buffer& buffer = running->buffers[index];
    AwaitHandOver(buffer);
    buffer.state = Buffer::kHeld;
    buffer.lastChange = running->call;
    tensor = {buffer.span.begin, buffer.span.end, index + 1, buffer.generation, tensor.type};
}

void RetireBuffers()
{
    Core& core = *running;
    for (; core.retiredBuffers < core.buffers.size(); ++core.retiredBuffers) {
        Buffer& buffer = core.buffers[core.retiredBuffers];
        if (buffer.state == Buffer::kHeld || buffer.state == Buffer::kQueued) {
            FailAt(buffer.lastChange, "leak", "this tensor is never %s",
                   buffer.state == Buffer::kHeld ? "freed" : "dequeued");
        }
        AwaitHandOver(buffer);
        buffer.state = Buffer::kRetired;
        buffer.lastChange = core.call;
    }
    core.ubUsed = 0;
    core.ubMap.clear();
    core.reservedEventIds = {};
}

} // namespace

void OpenPipe(bool isGenerated, Site site)
{
    Core& core = Enter("TPipe", site);
    if (core.pipeOpen) {
        Fail("queue-misuse", "another TPipe is still alive");
    }
    core.pipeOpen = true;
    core.isGenerated = isGenerated;
    core.buffers.reserve(16);
}

void ResetPipe(Site site)
{
    Enter("Reset", site);
    RetireBuffers();
}

void ClosePipe() noexcept
{
    if (session.result.fault) {
        return;
    }
    // A destructor has no line of its own, so it borrows that of the last call.
    const Call last = running->call;
    Enter("~TPipe", last.site).pipeOpen = false;
    try {
        RetireBuffers();
        DrainPipes();
    } catch (const Aborted&) {
        // The fault is recorded, and ends the launch when the kernel returns.
    }
    running->call = last;
}

uint32_t CreateQueue(TPosition source, TPosition target, int32_t depth, int64_t buffers, int64_t bytes, Site site)
{
    Core& core = Enter("InitBuffer", site);
    RequireRange("the number of buffers", buffers, 1, kMaxBuffers);
    int64_t sharing = buffers;
    for (const Queue& other : core.queues) {
        if (other.firstBuffer >= core.retiredBuffers &&
            PipesOfQueue(other.source, other.target) == PipesOfQueue(source, target)) {
            sharing += other.bufferCount;
        }
    }
    const char* position = PositionOfQueue(source, target);
    if (sharing > chip.eventIds) {
        Fail("queue-misuse", "%s now has %" PRId64 " queue buffers, but a position may have %" PRId64, position,
             sharing, chip.eventIds);
    }
    core.queues.push_back(
        {source, target, depth, static_cast<uint32_t>(core.buffers.size()), static_cast<uint32_t>(buffers)});
    const auto number = static_cast<uint32_t>(core.queues.size());
    for (uint32_t slot = 0; slot < buffers; ++slot) {
        LayOutBuffer(bytes, position, true, slot);
        core.buffers.back().queue = number;
        core.buffers.back().state = Buffer::kFree;
    }
    return number;
}

uint32_t CreateBuffer(int64_t bytes, Site site)
{
    Enter("InitBuffer", site);
    return LayOutBuffer(bytes, "VECCALC", false, 0);
}

void ViewBuffer(Local& tensor, uint32_t buffer, int64_t offset, int64_t bytes, Site site)
{
    Core& core = Enter("Get", site);
    if (buffer <= core.retiredBuffers || buffer > core.buffers.size()) {
        Fail("queue-misuse", "the TBuf has had no InitBuffer");
    }
    const Span& span = core.buffers[buffer - 1].span;
    tensor = {span.begin + offset, span.end, buffer, 0, tensor.type};
    if (bytes >= 0) {
        CheckTensor("the view", tensor, bytes);
        tensor.end = tensor.address + bytes;
    }
}

void PlaceTensor(Local& tensor, int64_t address, int64_t bytes, Site site)
{
    Core& core = Enter("LocalTensor", site);
    if (address + bytes > UsableUb()) {
        Fail("ub-overflow", "the tensor ends at byte %" PRId64 ", but %s has %" PRId64, address + bytes,
             chip.name.c_str(), UsableUb());
    }
    core.ubPlaced = std::max(core.ubPlaced, address + bytes);
    ViewLoose(tensor, {address, address + bytes});
    CheckTensor("the tensor", tensor, bytes);
}

void ViewFreeUb(Local& tensor, const char* call, Site site)
{
    Core& core = Enter(call, site);
    if (!core.pipeOpen) {
        Fail("queue-misuse", "there is no TPipe to take free UB from");
    }
    // The 910B, the one chip that reduces on the scalar pipe, keeps the end of UB for a message to the cube core.
    constexpr int64_t kMessageBytes = 64;
    const Span free{core.ubUsed, UsableUb() - (chip.reducesOnScalarPipe ? kMessageBytes : 0)};
    if (free.Size() < kBlockBytes) {
        Fail("ub-overflow", "it works in the UB that the buffers leave free, and they leave none");
    }
    ViewLoose(tensor, free);
}

void CheckQueueConfig(int64_t buffers, int64_t bytes, uint32_t setBuffers, uint32_t setBytes, Site site)
{
    Enter("InitBuffer", site);
    if ((setBuffers != 0 && setBuffers != buffers) || (setBytes != 0 && setBytes != bytes)) {
        Fail("bad-argument", "the queue's TQueConfig has bufferNumber %u and bufferLen %u", setBuffers, setBytes);
    }
}

void AllocateTensor(Local& tensor, uint32_t number, Site site)
{
    Core& core = Enter("AllocTensor", site);
    Queue& queue = FindQueue(number);
    for (uint32_t tried = 0; tried < queue.bufferCount; ++tried) {
        const uint32_t index = queue.firstBuffer + queue.cursor;
        queue.cursor = (queue.cursor + 1) % queue.bufferCount;
        Buffer& buffer = core.buffers[index];
        if (buffer.state == Buffer::kFree) {
            ++buffer.generation;
            core.ub->definedness.Undefine(buffer.span);
            Take(tensor, index);
            return;
        }
    }
    Fail("deadlock", "all %u buffers of the queue are in use, so it spins for ever; one has been since %s",
         queue.bufferCount, Describe(core.buffers[queue.firstBuffer].lastChange).c_str());
}

void FreeTensor(const Local& tensor, uint32_t number, Site site)
{
    Enter("FreeTensor", site);
    const Queue& queue = FindQueue(number);
    const auto [producer, consumer] = PipesOfQueue(queue.source, queue.target);
    HandOver(FindHeldBuffer(tensor, number), Buffer::kFree, consumer, producer);
}

void Enqueue(const Local& tensor, uint32_t number, TPosition source, TPosition target, Site site)
{
    Enter("EnQue", site);
    Buffer& buffer = FindHeldBuffer(tensor, number);
    Queue& queue = FindQueue(number);
    if (queue.queued.size() == static_cast<size_t>(queue.depth)) {
        Fail("queue-misuse", "the queue is full at its depth of %d", queue.depth);
    }
    queue.queued.push_back(tensor.buffer - 1);
    const auto [producer, consumer] = PipesOfQueue(source, target);
    HandOver(buffer, Buffer::kQueued, producer, consumer);
}

void Dequeue(Local& tensor, uint32_t number, Site site)
{
    Enter("DeQue", site);
    Queue& queue = FindQueue(number);
    if (queue.queued.empty()) {
        Fail("queue-misuse", "the queue is empty");
    }
    Take(tensor, queue.queued.front());
    queue.queued.erase(queue.queued.begin());
}

int32_t QueuedTensors(uint32_t number, Site site)
{
    Enter("GetTensorCountInQue", site);
    return static_cast<int32_t>(FindQueue(number).queued.size());
}

bool HasFreeBuffer(uint32_t number, Site site)
{
    const Core& core = Enter("HasIdleBuffer", site);
    const Queue& queue = FindQueue(number);
    for (uint32_t slot = 0; slot < queue.bufferCount; ++slot) {
        if (core.buffers[queue.firstBuffer + slot].state == Buffer::kFree) {
            return true;
        }
    }
    return false;
}

} // namespace opgen::device
