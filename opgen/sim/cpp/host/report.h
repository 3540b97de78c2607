// What the driver learns of a call and of the operator, as JSON. opgen/sim/results.py reads it.
#pragma once

#include "host/node.h"

namespace simhost {
void RecordAiCoreLaunch(const std::string& opType, const Tiling& tiling, const opgen::device::Launch& launch,
                        const opgen::device::Result& result);
void RecordAiCpuLaunch(const std::string& opType);
std::string ReportCall();
std::string ReportDefinition(const Operator& definition);
} // namespace simhost
