// The machine that a trace is replayed on. opgen/perf/machine.py fills it, and says what each field means.
#pragma once

namespace opgen::perf {

struct Parameters {
    double cyclesPerUs;
    double l2Bytes;
    double lineBytes;
    double gmBytesPerUs;
    double l2BytesPerUs;
    double linkBytesPerCycle;
    double copyCycles;
    double rowCycles;
    double loadLatencyUs;
    double storeLatencyUs;
    double issueCycles;
    double scalarAccessCycles;
    double vectorCallCycles;
    double stallShare;
    double bankGroups;
    double bankPorts;
};

} // namespace opgen::perf
