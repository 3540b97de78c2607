#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"

namespace gert {
class TilingParseContext : public ExtendedKernelContext {
public:
    TilingParseContext(const simhost::Node& node, void* compileInfo)
        : ExtendedKernelContext(node), compileInfo_(compileInfo)
    {
    }

    template <typename T>
    T* GetCompiledInfo()
    {
        return static_cast<T*>(compileInfo_);
    }
    // What the operator compiler recorded for the binary, which is nothing for an AscendC kernel.
    const char* GetCompiledJson() const
    {
        return "{}";
    }
    fe::PlatFormInfos* GetPlatformInfo() const;

private:
    void* compileInfo_;
};
} // namespace gert
