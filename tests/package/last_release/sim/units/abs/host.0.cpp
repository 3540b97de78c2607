#include "op_api/abs.cpp"
#include "op_api/aclnn_abs.cpp"
