#pragma once

#include <string>

#include "graph/types.h"

namespace ge {
struct TypeUtils {
    static bool GetDataTypeLength(DataType type, uint32_t& bytes)
    {
        const int size = GetSizeByDataType(type);
        bytes = size > 0 ? size : bytes;
        return size > 0;
    }

    static std::string DataTypeToSerialString(DataType type);
    static std::string FormatToSerialString(Format format);
};
} // namespace ge
