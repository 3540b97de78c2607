// What an AI CPU kernel is written against.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace simhost {
struct AttrValue;
struct CpuLaunch;
} // namespace simhost

namespace aicpu {
enum DataType {
    DT_FLOAT = 0,
    DT_FLOAT16 = 1,
    DT_INT8 = 2,
    DT_INT32 = 3,
    DT_UINT8 = 4,
    DT_INT16 = 6,
    DT_UINT16 = 7,
    DT_UINT32 = 8,
    DT_INT64 = 9,
    DT_UINT64 = 10,
    DT_DOUBLE = 11,
    DT_BOOL = 12,
    DT_STRING = 13,
    DT_COMPLEX64 = 16,
    DT_COMPLEX128 = 17,
    DT_BFLOAT16 = 27,
    DT_UNDEFINED = 28,
    DT_COMPLEX32 = 33,
    DT_HIFLOAT8 = 34,
};

int GetSizeByDataType(DataType dataType);

class TensorShape {
public:
    explicit TensorShape(const std::vector<int64_t>& dims);
    std::vector<int64_t> GetDimSizes() const;
    int64_t GetDimSize(int32_t index) const;
    int32_t GetDims() const;
    int64_t NumElements() const;

private:
    std::vector<int64_t> dims_;
};

class Tensor {
public:
    Tensor(void* data, DataType dataType, const std::vector<int64_t>& dims);
    std::shared_ptr<TensorShape> GetTensorShape() const;
    DataType GetDataType() const
    {
        return dataType_;
    }
    void* GetData() const
    {
        return data_;
    }
    uint64_t GetDataSize() const;
    int64_t NumElements() const;

private:
    void* data_;
    DataType dataType_;
    std::shared_ptr<TensorShape> shape_;
};

// Reading an attr as another type than the l0op passed is a fault.
class AttrValue {
public:
    explicit AttrValue(const simhost::AttrValue& value) : value_(value) {}
    bool GetBool() const;
    int64_t GetInt() const;
    float GetFloat() const;
    std::string GetString() const;
    std::vector<int64_t> GetListInt() const;
    std::vector<float> GetListFloat() const;

private:
    const simhost::AttrValue& value_;
};

class CpuKernelContext {
public:
    explicit CpuKernelContext(simhost::CpuLaunch& launch) : launch_(launch) {}
    CpuKernelContext(const CpuKernelContext&) = delete;
    std::string GetOpType() const;
    // An absent optional input keeps its place. It has no data, and its dims mean nothing.
    Tensor* Input(uint32_t index) const;
    Tensor* Output(uint32_t index) const;
    AttrValue* GetAttr(std::string name) const;
    uint32_t GetInputsSize() const;
    uint32_t GetOutputsSize() const;

private:
    simhost::CpuLaunch& launch_;
};

class CpuKernel {
public:
    virtual uint32_t Compute(CpuKernelContext& ctx) = 0;
    virtual ~CpuKernel() {}
};
} // namespace aicpu

namespace simhost {
bool RegisterCpuKernel(const char* opType, aicpu::CpuKernel* (*create)());
}

#define REGISTER_CPU_KERNEL(opType, Kernel)               \
    bool simCpuKernelOf##opType __attribute__((unused)) = \
        ::simhost::RegisterCpuKernel(opType, []() -> CpuKernel* { return new Kernel(); })
