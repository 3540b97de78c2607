#pragma once

#include <string>

#include "graph/ascend_string.h"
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
    static AscendString DataTypeToAscendString(DataType type)
    {
        return DataTypeToSerialString(type).c_str();
    }
    static std::string FormatToSerialString(Format format);
    static AscendString FormatToAscendString(Format format)
    {
        return FormatToSerialString(format).c_str();
    }
};
} // namespace ge
