// Says what was running when the process crashed or ran out of time.
#pragma once

#include <string>

namespace simhost {
// Prints "fatal KIND: what happened" to standard error before such a signal ends the process.
void ReportFatalSignals();

// Makes that function do nothing, for a process that is not the operator's own.
void KeepSignalHandlers();

// Names the code that runs during its lifetime. An invalid access there is a fault of kind `accessKind`.
class Activity {
public:
    explicit Activity(std::string name, const char* accessKind = "crash");
    ~Activity();

    const std::string name;
    const char* const accessKind;

private:
    Activity* outer_;
};
} // namespace simhost
