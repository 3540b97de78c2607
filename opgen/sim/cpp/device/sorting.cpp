// Sort32 and MrgSort. Both put the greatest score first, and of equal scores the earlier.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "opgen_kernel/half_bits.h"
#include "shadows.h"
#include "trace.h"

namespace opgen::device {

namespace {

constexpr int64_t kGroup = 32;
constexpr int64_t kRecordBytes = 8;
constexpr int64_t kPayloadBytes = 4;
constexpr int64_t kLists = 4;
constexpr int64_t kLongestList = 4095;

// The scores of one repeat.
class Scores {
public:
    explicit Scores(Type type) : size_(SizeOf(type)) {}

    // A null shadow has no undefined bit.
    void Append(const char* role, const uint8_t* data, const uint8_t* shadow, int64_t count, int64_t stride)
    {
        for (int64_t i = 0; i < count; ++i) {
            uint32_t bits = 0;
            std::memcpy(&bits, data + i * stride, size_);
            const bool isDefined = shadow == nullptr || FirstNonzero(shadow + i * stride, size_) == size_;
            const float score = size_ == 2 ? HalfToFloat(static_cast<uint16_t>(bits)) : FloatOf(bits);
            areDefined = areDefined && isDefined;
            values.push_back(isDefined ? score : 0);
            if (isDefined) {
                Check(role, score);
            }
        }
    }

    std::vector<float> values;
    bool areDefined = true;

private:
    void Check(const char* role, float score)
    {
        if (std::isnan(score)) {
            Fail("bad-argument", "a score of %s is NaN, whose place in the order is not documented", role);
        }
        hasZero_[std::signbit(score)] |= score == 0;
        if (hasZero_[0] && hasZero_[1]) {
            Fail("bad-argument", "the scores have both 0 and -0, whose order is not documented");
        }
    }

    int64_t size_;
    bool hasZero_[2] = {};
};

// Its data and, if any of that may be undefined, its shadow.
struct Contents {
    explicit Contents(const Operand& operand)
        : data(operand.Read()), shadow(operand.MayBeUndefined() ? operand.Shadow() : nullptr)
    {
    }

    const uint8_t* ShadowAt(int64_t offset) const
    {
        return shadow == nullptr ? nullptr : shadow + offset;
    }

    const uint8_t* data;
    const uint8_t* shadow;
};

// What an instruction writes. The bytes between a 16-bit score and its payload are reserved, and so stay undefined.
class Records {
public:
    explicit Records(int64_t count) : data_(Scratch(count * kRecordBytes)), shadow_(Scratch(count * kRecordBytes))
    {
        std::memset(data_, 0, count * kRecordBytes);
        std::memset(shadow_, 0xFF, count * kRecordBytes);
    }

    void Copy(int64_t target, const Contents& source, int64_t offset, int64_t bytes)
    {
        std::memcpy(data_ + target, source.data + offset, bytes);
        if (source.shadow == nullptr) {
            std::memset(shadow_ + target, 0, bytes);
        } else {
            std::memcpy(shadow_ + target, source.shadow + offset, bytes);
        }
    }

    void Write(const Operand& dst, Operands sources) const
    {
        if (FirstNonzero(shadow_, dst.footprint.Bytes()) < dst.footprint.Bytes()) {
            Propagate(dst, shadow_, sources);
        } else {
            dst.Define();
        }
        dst.Commit(data_);
    }

private:
    uint8_t* data_;
    uint8_t* shadow_;
};

// Only on the 910B, the one chip that reduces on the scalar pipe, are no repeats documented to do nothing.
void RequireRepeats(int64_t repeats)
{
    RequireRange("the number of repeats", repeats, chip.reducesOnScalarPipe && !running->isGenerated ? 0 : 1,
                 kMaxRepeats);
}

// Sort32's page asks for this in one place, and for a block in another. The vendor's own checks ask for a block.
void CheckRepeatAlignment(const Operand& operand, int64_t bytes)
{
    constexpr const char* kFormat = "%s starts at byte %" PRId64 " of UB, which is not a multiple of %" PRId64;
    const int64_t address = operand.footprint.Hull().begin;
    if (address % bytes != 0 && running->isGenerated) {
        Fail("misaligned", kFormat, operand.role, address, bytes);
    } else if (address % bytes != 0) {
        Warn("misaligned", kFormat, operand.role, address, bytes);
    }
}

void RequireRepeatable(const Local* lists, const uint16_t* lengths, int64_t count, bool stops)
{
    bool isRegular = count == kLists && !stops;
    for (int64_t list = 1; list < count; ++list) {
        isRegular = isRegular && lengths[list] == lengths[0] &&
                    lists[list].address == lists[list - 1].address + lengths[0] * kRecordBytes;
    }
    if (!isRegular) {
        Fail("bad-argument", "repeats need four adjacent lists of one length, and no ifExhaustedSuspension");
    }
}

// The list that each record of the result comes from. `taken` receives how many each has given.
std::vector<uint8_t> MergedOrder(const Scores& scores, const uint16_t* lengths, int64_t count, bool stops,
                                 std::array<uint16_t, kLists>& taken)
{
    const float* heads[kLists] = {scores.values.data()};
    for (int64_t list = 1; list < count; ++list) {
        heads[list] = heads[list - 1] + lengths[list - 1];
    }
    for (int64_t list = 0; scores.areDefined && list < count; ++list) {
        if (!std::is_sorted(heads[list], heads[list] + lengths[list], std::greater<>())) {
            Fail("bad-argument", "the scores of src%" PRId64 " are not in descending order", list + 1);
        }
    }
    std::vector<uint8_t> order;
    for (taken = {};;) {
        int64_t best = -1;
        for (int64_t list = 0; list < count; ++list) {
            if (taken[list] == lengths[list] && stops) {
                return order;
            }
            if (taken[list] < lengths[list] && (best < 0 || heads[list][taken[list]] > heads[best][taken[best]])) {
                best = list;
            }
        }
        if (best < 0) {
            return order;
        }
        ++taken[best];
        order.push_back(static_cast<uint8_t>(best));
    }
}

} // namespace

void SortGroups(const Local& dst, const Local& scores, const Local& payloads, int64_t repeats, Site site)
{
    Enter("Sort32", site);
    RequireInstruction(Op::kSort32, dst.type);
    RequireRepeats(repeats);
    const int64_t size = SizeOf(dst.type);
    const int64_t count = repeats * kGroup;
    TraceVector(repeats, count, {0}, dst, &scores, &payloads);
    if (session.options.timingOnly || repeats == 0) {
        return;
    }
    const Operand target("dst", dst, count * kRecordBytes);
    const Operand first("src0", scores, count * size);
    const Operand second("src1", payloads, count * kPayloadBytes);
    for (const Operand* operand : {&target, &first, &second}) {
        CheckRepeatAlignment(*operand, operand->footprint.Bytes() / repeats);
    }
    RequireDisjoint(target, first);
    RequireDisjoint(target, second);
    Access(kVectorPipe, &target, {&first, &second});
    const Contents keys(first);
    const Contents carried(second);
    Records records(count);
    for (int64_t start = 0; start < count; start += kGroup) {
        Scores group(dst.type);
        group.Append("src0", keys.data + start * size, keys.ShadowAt(start * size), kGroup, size);
        int64_t order[kGroup];
        std::iota(order, order + kGroup, 0);
        std::sort(order, order + kGroup, [values = group.values.data()](int64_t a, int64_t b) {
            return values[a] != values[b] ? values[a] > values[b] : a < b;
        });
        for (int64_t i = 0; group.areDefined && i < kGroup; ++i) {
            const int64_t record = (start + i) * kRecordBytes;
            records.Copy(record, keys, (start + order[i]) * size, size);
            records.Copy(record + kPayloadBytes, carried, (start + order[i]) * kPayloadBytes, kPayloadBytes);
        }
    }
    records.Write(target, {&first, &second});
}

void MergeLists(const Local& dst, const Local* lists, const uint16_t* lengths, int64_t validBits, int64_t repeats,
                bool stops, Site site)
{
    constexpr const char* kRoles[kLists] = {"src1", "src2", "src3", "src4"};
    Core& core = Enter("MrgSort", site);
    RequireInstruction(Op::kMrgSort, dst.type);
    RequireRepeats(repeats);
    if (validBits != 3 && validBits != 7 && validBits != 15) {
        Fail("bad-argument", "validBit is %" PRId64 ", but must be 3, 7 or 15", validBits);
    }
    RequireRange("the length of a list", *std::max_element(lengths, lengths + kLists), 0, kLongestList);
    const int64_t count = __builtin_popcountll(validBits);
    const int64_t total = std::accumulate(lengths, lengths + count, int64_t{0});
    if (repeats > 1) {
        RequireRepeatable(lists, lengths, count, stops);
    }
    TraceVector(CeilDivide(repeats * total, kGroup), repeats * total, {0}, dst, lists);
    core.merged.reset();
    if (session.options.timingOnly && stops) {
        std::copy(lengths, lengths + count, core.merged.emplace().begin()); // so that the kernel's loop goes on
    }
    if (session.options.timingOnly || repeats == 0) {
        return;
    }
    // All that may be written, though a merge that stops early writes less.
    const Operand room("dst", dst, repeats * total * kRecordBytes);
    std::vector<Operand> sources;
    std::vector<Contents> contents;
    for (int64_t list = 0; list < count; ++list) {
        const Footprint covered(lists[list].address, lengths[list] * kRecordBytes, repeats, total * kRecordBytes);
        RequireDisjoint(room, sources.emplace_back(kRoles[list], lists[list], covered, kRecordBytes));
        contents.emplace_back(sources.back());
    }
    AccessAll(kVectorPipe, {room}, sources);
    Records records(repeats * total);
    for (int64_t repeat = 0; repeat < repeats; ++repeat) {
        Scores scores(dst.type);
        int64_t next[kLists] = {};
        for (int64_t list = 0; list < count; ++list) {
            next[list] = repeat * lengths[list] * kRecordBytes;
            const Contents& own = contents[list];
            scores.Append(kRoles[list], own.data + next[list], own.ShadowAt(next[list]), lengths[list], kRecordBytes);
        }
        std::array<uint16_t, kLists> taken;
        const std::vector<uint8_t> order = MergedOrder(scores, lengths, count, stops, taken);
        for (size_t i = 0; scores.areDefined && i < order.size(); ++i) {
            records.Copy((repeat * total + i) * kRecordBytes, contents[order[i]], next[order[i]], kRecordBytes);
            next[order[i]] += kRecordBytes;
        }
        if (stops && scores.areDefined) {
            core.merged = taken;
        }
    }
    const auto source = [&](int64_t list) { return list < count ? &sources[list] : nullptr; };
    records.Write(room, {source(0), source(1), source(2), source(3)});
}

uint64_t ReadMergedCounts(Site site)
{
    const Core& core = Enter("GetMrgSortResult", site);
    if (!core.merged) {
        Fail("undefined-data", "the last MrgSort must have ifExhaustedSuspension, and defined scores");
    }
    // The vendor's own code reads the counts with no event, so the scalar unit is taken to wait by itself.
    TraceFlag(TraceKind::kSetFlag, kVectorPipe, kScalarPipe, kMaxEventIds - 1);
    TraceFlag(TraceKind::kWaitFlag, kScalarPipe, kVectorPipe, kMaxEventIds - 1);
    uint64_t counts = 0;
    std::memcpy(&counts, core.merged->data(), sizeof(counts));
    return counts;
}

} // namespace opgen::device
