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
    bool isAiCore = false; // so it may hold pointers into UB
    std::string clue;      // follows the report of any crash or hang
    std::string nullClue;  // follows that of an access through a null pointer

private:
    Activity* outer_;
};

// Says which call last gave the running code a null pointer, in case it follows one.
void NoteNullPointer(std::string origin);
} // namespace simhost
