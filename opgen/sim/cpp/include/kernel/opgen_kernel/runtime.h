// The runtime's side of each AscendC call. Any of these may end the launch with a fault, by an exception.
#pragma once

#include "values.h"

enum KernelMetaType : uint8_t {
    KERNEL_TYPE_AIV_ONLY,
    KERNEL_TYPE_AIC_ONLY,
    KERNEL_TYPE_MIX_AIV_1_0,
    KERNEL_TYPE_MIX_AIC_1_0,
    KERNEL_TYPE_MIX_AIC_1_1,
    KERNEL_TYPE_MIX_AIC_1_2,
    KERNEL_TYPE_AICORE,
    KERNEL_TYPE_MIX_VECTOR_CORE,
};

namespace opgen::device {

using namespace kernel;

int64_t BlockIndex();
int64_t BlockCount();
uint64_t TilingKey();
bool TilingKeyIs(uint64_t key, Site site = Site());
void LoadTiling(void* target, size_t bytes, const volatile void* source, Site site = Site());
void DeclareKernelType(KernelMetaType type, Site site = Site());
void DeclareKernelTypeForKey(uint64_t key, KernelMetaType type, Site site = Site());
uint8_t* UserWorkspace();
[[noreturn]] void TrapKernel(Site site);
// Of the call before, for one that cannot know its own place.
Site LastSite();

uint64_t ListMember(const volatile void* list, uint32_t index, Site site);
// Gives the rank.
uint32_t ListMemberShape(uint64_t* dims, const volatile void* list, uint32_t index, Site site);
uint32_t ListSize(const volatile void* list, Site site);

void OpenPipe(bool isGenerated, Site site);
void ResetPipe(Site site);
void ClosePipe() noexcept;
uint32_t CreateQueue(TPosition source, TPosition target, int32_t depth, int64_t buffers, int64_t bytes, Site site);
uint32_t CreateBuffer(int64_t bytes, Site site);
// A negative size means the whole buffer.
void ViewBuffer(Local& tensor, uint32_t buffer, int64_t offset, int64_t bytes, Site site);
// UB that no InitBuffer laid out: at an address of the kernel's choice, or all that lies above the buffers.
void PlaceTensor(Local& tensor, int64_t address, int64_t bytes, Site site);
void ViewFreeUb(Local& tensor, const char* call, Site site);
// A setting of 0 allows any value.
void CheckQueueConfig(int64_t buffers, int64_t bytes, uint32_t setBuffers, uint32_t setBytes, Site site);
void AllocateTensor(Local& tensor, uint32_t queue, Site site);
void FreeTensor(const Local& tensor, uint32_t queue, Site site);
void Enqueue(const Local& tensor, uint32_t queue, TPosition source, TPosition target, Site site);
void Dequeue(Local& tensor, uint32_t queue, Site site);
int32_t QueuedTensors(uint32_t queue, Site site);
bool HasFreeBuffer(uint32_t queue, Site site);

// An event is its source pipe times 8, plus its target pipe.
void SetEvent(uint8_t event, int32_t id, Site site);
void WaitEvent(uint8_t event, int32_t id, Site site);
int8_t FindEventId(uint8_t event, bool reserve, Site site);
void ReleaseEventId(uint8_t event, int32_t id, Site site);
void Barrier(Pipe pipe, Site site);
void AwaitScalarAccesses(Site site);
void SyncCoresByHardware(bool vectorCoresOnly, Site site);
void SyncCoresBySoftware(const Global& flags, const Local& work, int32_t cores, Site site);

void Load(const Local& dst, const Global& src, const Rows& rows, const Padding* padding, Site site);
void Store(const Global& dst, const Local& src, const Rows& rows, Site site);
void Move(const Local& dst, const Local& src, const Rows& rows, Site site);
void CheckBfloatPadding(float value, Site site);
void SetAtomic(Op op, Type type, Site site);
void ClearAtomic();

void ReadLocal(void* value, const Local& tensor, int64_t index, Site site);
void WriteLocal(const void* value, const Local& tensor, int64_t index, Site site);
void ReadGlobal(void* value, const Global& tensor, int64_t index, Site site);
void WriteGlobal(const void* value, const Global& tensor, int64_t index, Site site);
void PreloadLine(const Global& tensor, int64_t offsetBytes, Site site);
void FlushCache(const Global& tensor, bool everyLine, Site site);

void SetCounterMode(bool counting, Site site = Site());
void SetMask(uint64_t high, uint64_t low);
void SetMaskLength(int64_t length, size_t elementBytes, Site site);

// Operands that an instruction lacks are null. A scalar has the type of src0, or else of dst.
void MapLanes(Op op, const Local& dst, const Local* src0, const Local* src1, const void* scalar, const Lanes& lanes,
              Site site);
void CastLanes(const Local& dst, const Local& src, RoundMode mode, const Lanes& lanes, Site site);
void SetDequantScale(uint16_t halfBits, Site site);
void CastScalar(void* result, Type target, float value, RoundMode mode);
void NumberLanes(const Local& dst, const void* first, const Lanes& lanes, Site site);
void CompareLanes(const Local& dst, const Local& src0, const Local* src1, const void* scalar, CMPMODE mode,
                  const Lanes& lanes, Site site);
void SelectLanes(const Local& dst, const Local& bitmap, const Local& src0, const Local* src1, const void* scalar,
                 SELMODE mode, const Lanes& lanes, Site site);

void ScatterLanes(const Local& dst, const Local& src, const Local& offsets, int64_t base, int64_t count, Site site);
void GatherLanes(const Local& dst, const Local& src, const Local& offsets, int64_t base, const Lanes& lanes, Site site);
uint64_t CompactLanes(const Local& dst, const Local& src, const Local* bitmap, uint8_t pattern,
                      const GatherMaskShape& shape, Site site);
void BroadcastBlocks(const Local& dst, const Local& src, int64_t repeats, Strides strides, Site site);
void TransposeTile(const Local& dst, const Local& src, Site site);
void TransposeBlocks(const Local* dst, const Local* src, const TransposeShape& shape, Site site);
Local TensorAt(uint64_t address, Type type, const char* call, Site site);

// Here lanes.dst.repeat counts the results of one repeat.
void ReduceRepeats(Op op, const Local& dst, const Local& src, const Lanes& lanes, ReduceOrder order, Site site);
void ReduceBlocks(Op op, const Local& dst, const Local& src, const Lanes& lanes, Site site);
void ReduceAll(Op op, const Local& dst, const Local& src, const Local& work, const Lanes& lanes, bool withIndex,
               Site site);
// The bits of the last sum that ReduceSum made from a count.
uint64_t ReadAccumulator(Site site);

void SortGroups(const Local& dst, const Local& scores, const Local& payloads, int64_t repeats, Site site);
// There are four lists and lengths, of which `validBits` marks those that count.
void MergeLists(const Local& dst, const Local* lists, const uint16_t* lengths, int64_t validBits, int64_t repeats,
                bool stops, Site site);
// The records that the last merge took from each list, in 16 bits each.
uint64_t ReadMergedCounts(Site site);

} // namespace opgen::device
