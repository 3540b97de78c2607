#include "local_memory.h"

#include <cstring>

namespace opgen::device {

std::vector<uint8_t> ub;
std::vector<uint8_t> undefinedBits;

void BeginLocalMemory()
{
    ub.resize(chip.ubPhysical);
    undefinedBits.resize(chip.ubPhysical);
}

void MarkUndefined(int64_t address, int64_t bytes)
{
    if (!IsTimingOnly()) {
        std::memset(undefinedBits.data() + address, 0xFF, bytes);
    }
}

bool IsDefined(int64_t address, int64_t bytes)
{
    const uint8_t* bits = undefinedBits.data() + address;
    return bytes == 0 || (bits[0] == 0 && std::memcmp(bits, bits + 1, bytes - 1) == 0);
}

void RequireDefined(int64_t address, int64_t bytes, const char* use, Site site)
{
    if (!IsDefined(address, bytes)) {
        const Site read = core.firstUndefinedRead;
        Fail("unwritten-data", site, use, " data that nothing has written",
             read.line == 0 ? "" : "; such data was first read at " + Text(read));
    }
}

void UseLocal(const Local& tensor, int64_t bytes, int64_t alignment, Pipe pipe, bool writes, Site site)
{
    if (tensor.buffer == 0 || tensor.buffer > core.buffers.size()) {
        Fail("freed-data", site, "this tensor has no buffer");
    }
    const Buffer& buffer = core.buffers[tensor.buffer - 1];
    if (buffer.state == Buffer::kFree || buffer.generation != tensor.generation) {
        Fail("freed-data", site, "this tensor's buffer was freed, and last changed hands at ", buffer.changed);
    }
    if (tensor.address % alignment != 0) {
        Fail("misaligned", site, "UB address ", tensor.address, " is not a multiple of ", alignment);
    }
    if (tensor.address < buffer.address ||
        tensor.address + bytes > std::min(tensor.end, buffer.address + buffer.bytes)) {
        Fail("ub-out-of-bounds", site, "this ", writes ? "writes " : "reads ", bytes, " bytes where the tensor has ",
             tensor.end - tensor.address, " left");
    }
    if (!IsTimingOnly()) {
        Order(core.ubAccesses, "UB", tensor.address, tensor.address + bytes, pipe, writes, site);
    }
}

} // namespace opgen::device
