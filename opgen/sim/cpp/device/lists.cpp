// ListTensorDesc, over the words in which aclnn passes a list.
#include <algorithm>

#include "global_memory.h"

namespace opgen::device {

namespace {

class ListWords {
public:
    explicit ListWords(const volatile void* list)
        : words_(const_cast<uint64_t*>(static_cast<const volatile uint64_t*>(list)))
    {
        const auto address = reinterpret_cast<uintptr_t>(list);
        const Global tensor{address, address, Type::kUint64, false, false};
        const Span first{static_cast<int64_t>(address), static_cast<int64_t>(address + sizeof(uint64_t))};
        const Region& region = session.launch->regions[LocateGm(tensor, first, false)];
        if (region.role != Role::kList || region.address != list) {
            Fail("bad-argument", "%s is not a list", region.name.c_str());
        }
        size = static_cast<uint32_t>((region.bytes - words_[0]) / sizeof(uint64_t));
    }

    uint64_t Address(uint32_t member) const
    {
        RequireRange("the index of a member", member, 0, size - 1);
        return words_[words_[0] / sizeof(uint64_t) + member];
    }

    // The record of a member: its rank and its dims. The vendor's code steps by the length of the first.
    const uint64_t* Record(uint32_t member) const
    {
        const auto rank = static_cast<uint32_t>(words_[1]);
        for (uint64_t earlier = 0; earlier <= member; ++earlier) {
            if (rank == 0 || static_cast<uint32_t>(words_[1 + earlier * (rank + 1)]) != rank) {
                Fail("bad-argument", "it needs members of one rank above 0, and member %" PRIu64 " breaks that",
                     earlier);
            }
        }
        return words_ + 1 + uint64_t{member} * (rank + 1);
    }

    uint32_t size;

private:
    const uint64_t* words_;
};

} // namespace

uint64_t ListMember(const volatile void* list, uint32_t index, Site site)
{
    Enter("GetDataPtr", site);
    return ListWords(list).Address(index);
}

uint32_t ListMemberShape(uint64_t* dims, const volatile void* list, uint32_t index, Site site)
{
    Enter("GetDesc", site);
    if (dims == nullptr) {
        Fail("bad-argument", "the TensorDesc has had no SetShapeAddr");
    }
    const uint64_t* record = ListWords(list).Record(index);
    const auto rank = static_cast<uint32_t>(record[0]);
    std::copy_n(record + 1, rank, dims);
    return rank;
}

uint32_t ListSize(const volatile void* list, Site site)
{
    Enter("GetSize", site);
    if (const uint32_t size = ListWords(list).size; size != 1) {
        Fail("bad-argument", "under aclnn it gives 1, but the list has %u members; pass that in the tiling data", size);
    }
    return 1;
}

} // namespace opgen::device
