#include "host/hccl.h"

#include <sys/mman.h>

#include <algorithm>
#include <condition_variable>
#include <cstring>
#include <utility>

#include "adv_api/hccl/hccl_tiling.h"
#include "aclnn_kernels/common/op_error_check.h"
#include "hccl/hccl.h"
#include "host/acl_runtime.h"

namespace simhost {
namespace {
namespace device = opgen::device;

constexpr uint64_t kDefaultWindowMegabytes = 200;
constexpr uint8_t kVectorEngine = 3;
constexpr uint8_t kFilled = 1;
constexpr std::chrono::seconds kPatience{120}; // for a rank that does not synchronise

// As a kernel sees it.
struct Context {
    uint64_t workspace = 0;
    uint64_t workspaceBytes = 0;
    uint32_t rank = 0;
    uint32_t ranks = 0;
    uint64_t windowBytes = 0;
    uint8_t* windows[device::kMaxRanks] = {};
};

struct Member {
    int32_t device = 0;
    Context context;
    bool isDestroyed = false;
    std::vector<std::function<void()>> deferred;
    bool isWaiting = false;
};

struct Group {
    std::string name;
    std::vector<Member> members;
    aclnnStatus status = ACLNN_SUCCESS; // after a fault the windows are in no known state, so it stays
};

Group group;
std::condition_variable_any hasRun;

template <typename Test>
Member* FindMember(Test test)
{
    const auto found = std::find_if(group.members.begin(), group.members.end(), test);
    return found == group.members.end() || found->isDestroyed ? nullptr : &*found;
}

Member* MemberOf(HcclComm comm)
{
    return FindMember([&](const Member& member) { return &member == comm; });
}

Member* CurrentMember()
{
    return FindMember([](const Member& member) { return member.device == CurrentDevice(); });
}

void RunDeferred()
{
    std::vector<std::function<void()>> work;
    for (Member& member : group.members) {
        work.emplace_back([&member] {
            for (const std::function<void()>& each : std::exchange(member.deferred, {})) {
                const aclnnStatus status = group.status == ACLNN_SUCCESS ? StatusOf(each) : ACLNN_SUCCESS;
                group.status = group.status == ACLNN_SUCCESS ? status : group.status;
            }
            member.isWaiting = false;
        });
    }
    device::RunRanks(work, CurrentCall().seed);
    hasRun.notify_all();
}

void FreeWindows()
{
    const Context& context = group.members[0].context;
    munmap(context.windows[0], context.ranks * context.windowBytes);
    group = Group();
    device::ResetWindows(0);
}
} // namespace

int32_t RankWhoseContextIsIn(const std::vector<uint8_t>& tilingData)
{
    const Member* member = CurrentMember();
    const Context* address = member == nullptr ? nullptr : &member->context;
    const bool isThere =
        address != nullptr && memmem(tilingData.data(), tilingData.size(), &address, sizeof(address)) != nullptr;
    return isThere ? static_cast<int32_t>(address->rank) : -1;
}

void AddWindows(int32_t rank, std::vector<device::Region>& regions)
{
    Context& context = group.members[rank].context;
    regions.push_back(
        {"the HCCL context", reinterpret_cast<uint8_t*>(&context), sizeof(context), device::Role::kTiling});
    for (uint32_t owner = 0; owner < context.ranks; ++owner) {
        regions.push_back({Format("the window of rank %u", owner), context.windows[owner], context.windowBytes,
                           device::Role::kWindow});
    }
}

void RunOrDefer(std::function<void()> work, bool needsRanks)
{
    Member* member = CurrentMember();
    if (needsRanks && member == nullptr) {
        RaiseFault("executor", "the current device is not in the group that the first phase was given");
    }
    if (needsRanks || (member != nullptr && !member->deferred.empty())) {
        member->deferred.push_back(std::move(work));
    } else {
        work();
    }
}

aclnnStatus FinishDeferred()
{
    auto lock = LockMachine();
    Member* member = CurrentMember();
    if (member == nullptr || member->deferred.empty()) {
        return ACLNN_SUCCESS;
    }
    member->isWaiting = true;
    const bool isLast = FindMember([](const Member& other) { return !other.isWaiting; }) == nullptr;
    if (isLast || !hasRun.wait_for(lock, kPatience, [&] { return !member->isWaiting; })) {
        RunDeferred();
    }
    return group.status;
}
} // namespace simhost

using namespace simhost;

HcclResult HcclCommInitAll(uint32_t ndev, int32_t* devices, HcclComm* comms)
{
    const auto lock = LockMachine();
    CHECK_COND(devices != nullptr && comms != nullptr, HCCL_E_PTR, "HcclCommInitAll was given a null pointer.");
    CHECK_COND(ndev > 0 && ndev <= device::kMaxRanks, HCCL_E_PARA, "A group cannot have %u devices.", ndev);
    CHECK_COND(group.members.empty(), HCCL_E_UNAVAIL, "The simulator has one group at a time.");
    const char* megabytes = getenv("HCCL_BUFFSIZE");
    Context context;
    context.ranks = ndev;
    context.windowBytes = (megabytes == nullptr ? kDefaultWindowMegabytes : strtoull(megabytes, nullptr, 10)) << 20;
    void* memory = mmap(nullptr, ndev * context.windowBytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK_COND(memory != MAP_FAILED, HCCL_E_MEMORY, "Cannot allocate windows of the size in HCCL_BUFFSIZE.");
    for (uint32_t rank = 0; rank < ndev; ++rank) {
        context.windows[rank] = static_cast<uint8_t*>(memory) + rank * context.windowBytes;
    }
    static uint32_t made = 0;
    group.name = Format("group_%u", ++made);
    group.members.resize(ndev);
    for (; context.rank < ndev; ++context.rank) {
        Member& member = group.members[context.rank];
        member.device = devices[context.rank];
        member.context = context;
        comms[context.rank] = &member;
    }
    device::ResetWindows(ndev);
    return HCCL_SUCCESS;
}

HcclResult HcclGetCommName(HcclComm comm, char* commName)
{
    const auto lock = LockMachine();
    CHECK_RET(MemberOf(comm) != nullptr && commName != nullptr, HCCL_E_PTR);
    strcpy(commName, group.name.c_str());
    return HCCL_SUCCESS;
}

HcclResult HcclGetRankSize(HcclComm comm, uint32_t* rankSize)
{
    const auto lock = LockMachine();
    CHECK_RET(MemberOf(comm) != nullptr && rankSize != nullptr, HCCL_E_PTR);
    *rankSize = MemberOf(comm)->context.ranks;
    return HCCL_SUCCESS;
}

HcclResult HcclCommDestroy(HcclComm comm)
{
    const auto lock = LockMachine();
    CHECK_RET(MemberOf(comm) != nullptr, HCCL_E_PTR);
    MemberOf(comm)->isDestroyed = true;
    if (FindMember([](const Member& member) { return !member.isDestroyed; }) == nullptr) {
        FreeWindows();
    }
    return HCCL_SUCCESS;
}

// CANN's public headers declare neither of these two, so their callers do.
extern "C" HcclResult HcomGetCommHandleByGroup(const char* name, HcclComm* comm)
{
    const auto lock = LockMachine();
    CHECK_RET(name != nullptr && comm != nullptr, HCCL_E_PTR);
    CHECK_RET(CurrentMember() != nullptr && group.name == name, HCCL_E_NOT_FOUND);
    *comm = CurrentMember();
    return HCCL_SUCCESS;
}

extern "C" HcclResult HcclAllocComResourceByTiling(HcclComm comm, void* stream, void* mc2Tiling, void** context)
{
    const auto lock = LockMachine();
    CHECK_RET(MemberOf(comm) != nullptr && stream != nullptr && mc2Tiling != nullptr && context != nullptr, HCCL_E_PTR);
    const auto* init = static_cast<const Mc2InitTiling*>(mc2Tiling);
    const uint8_t* settings = reinterpret_cast<const Mc2CcTiling*>(init + 1)->reserved;
    CHECK_COND(init->reserved[0] == kFilled && settings[0] == kVectorEngine &&
                   group.name == reinterpret_cast<const char*>(settings + 1),
               HCCL_E_PARA,
               "The tiling must be an Mc2InitTiling and then an Mc2CcTiling, for this group and the vector engine.");
    *context = &MemberOf(comm)->context;
    return HCCL_SUCCESS;
}

namespace AscendC {
Mc2CcTilingConfig::Mc2CcTilingConfig(const std::string& groupName, uint32_t, const std::string&) : group_(groupName) {}

uint32_t Mc2CcTilingConfig::SetCommEngine(uint8_t commEngine)
{
    engine_ = commEngine;
    return EXIT_SUCCESS;
}

uint32_t Mc2CcTilingConfig::GetTiling(::Mc2InitTiling& tiling)
{
    tiling = {{kFilled}};
    hasInitTiling_ = true;
    return EXIT_SUCCESS;
}

uint32_t Mc2CcTilingConfig::GetTiling(::Mc2CcTiling& tiling)
{
    CHECK_RET(hasInitTiling_ && group_.size() < COMM_NAME_MAX_LENGTH, EXIT_FAILURE);
    tiling = {{engine_}};
    group_.copy(reinterpret_cast<char*>(tiling.reserved + 1), group_.size());
    return EXIT_SUCCESS;
}
} // namespace AscendC
