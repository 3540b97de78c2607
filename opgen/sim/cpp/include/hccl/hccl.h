// Groups of devices. The simulator has no collectives, only the windows that kernels exchange data through.
#pragma once

#include "acl/acl.h"

enum HcclResult {
    HCCL_SUCCESS = 0,
    HCCL_E_PARA = 1,
    HCCL_E_PTR = 2,
    HCCL_E_MEMORY = 3,
    HCCL_E_NOT_FOUND = 6,
    HCCL_E_UNAVAIL = 7,
};

enum HcclCMDType { HCCL_CMD_INVALID = 0, HCCL_CMD_ALLREDUCE = 2, HCCL_CMD_ALLTOALL = 10 };

using HcclComm = void*;

const uint32_t COMM_NAME_MAX_LENGTH = 128;

extern "C" {
HcclResult HcclCommInitAll(uint32_t ndev, int32_t* devices, HcclComm* comms);
HcclResult HcclGetCommName(HcclComm comm, char* commName);
HcclResult HcclGetRankSize(HcclComm comm, uint32_t* rankSize);
HcclResult HcclCommDestroy(HcclComm comm);
}
