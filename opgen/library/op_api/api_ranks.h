// Finds an HCCL group by its name, and the context through which a kernel reaches the windows of its ranks.
#ifndef OPGEN_API_RANKS_H
#define OPGEN_API_RANKS_H

#include <algorithm>
#include <initializer_list>

#include "acl/acl.h"
#include "adv_api/hccl/hccl_tiling.h"
#include "hccl/hccl.h"
#include "opdev/op_errno.h"
#include "opdev/op_log.h"

// HCCL exports these two, but declares them only in its internal headers.
extern "C" HcclResult HcomGetCommHandleByGroup(const char* group, HcclComm* commHandle);
extern "C" HcclResult HcclAllocComResourceByTiling(HcclComm comm, void* stream, void* mc2Tiling, void** commContext);

namespace opapi {

// If the current device is in no such group, or the group has another size, it logs that and returns nullptr.
inline HcclComm FindGroup(const char* group, std::initializer_list<uint32_t> sizes)
{
    HcclComm comm = nullptr;
    uint32_t size = 0;
    if (group == nullptr || HcomGetCommHandleByGroup(group, &comm) != HCCL_SUCCESS ||
        HcclGetRankSize(comm, &size) != HCCL_SUCCESS) {
        OP_LOGE(ACLNN_ERR_PARAM_INVALID, "group must be a name from HcclGetCommName, for the current device.");
        return nullptr;
    }
    if (std::find(sizes.begin(), sizes.end(), size) == sizes.end()) {
        OP_LOGE(ACLNN_ERR_PARAM_INVALID, "The operator does not run on a group of %u ranks.", size);
        return nullptr;
    }
    return comm;
}

// Its address on the device, or 0 on failure. The first call for a group waits until every rank has made it.
inline int64_t HcclContext(const char* group, std::initializer_list<uint32_t> sizes)
{
    constexpr uint8_t kVectorEngine = 3;
    HcclComm comm = FindGroup(group, sizes);
    if (comm == nullptr) {
        return 0;
    }
    // No collective runs. Asking for one between all pairs of ranks makes HCCL map every rank's window.
    AscendC::Mc2CcTilingConfig config(group, HCCL_CMD_ALLTOALL, "AlltoAll=level0:fullmesh;level1:pairwise");
    struct {
        Mc2InitTiling init;
        Mc2CcTiling exchange;
    } tiling = {};
    aclrtStream stream = nullptr;
    void* context = nullptr;
    if (config.SetCommEngine(kVectorEngine) != 0 || config.GetTiling(tiling.init) != 0 ||
        config.GetTiling(tiling.exchange) != 0 || aclrtCtxGetCurrentDefaultStream(&stream) != ACL_SUCCESS ||
        HcclAllocComResourceByTiling(comm, stream, &tiling, &context) != HCCL_SUCCESS) {
        OP_LOGE(ACLNN_ERR_INNER, "HCCL gave no context for the group %s.", group);
        return 0;
    }
    return reinterpret_cast<int64_t>(context);
}

} // namespace opapi

#endif // OPGEN_API_RANKS_H
