#include "host/crashes.h"

#include <signal.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>

namespace simhost {
namespace {
Activity* current = nullptr;
bool keepsHandlers = false;

void Print(std::initializer_list<const char*> pieces)
{
    for (const char* piece : pieces) {
        if (write(STDERR_FILENO, piece, strlen(piece)) < 0) {
            return;
        }
    }
}

void OnFatalSignal(int number, siginfo_t* details, void*)
{
    const char* kind = "crash";
    const char* event = " aborted";
    const char* clue = current != nullptr ? current->clue.c_str() : "";
    if (number == SIGPROF) {
        kind = "hang";
        event = " did not finish in time";
    } else if (number == SIGFPE) {
        event = " divided an integer by zero";
    } else if (number == SIGSEGV || number == SIGBUS) {
        kind = current != nullptr ? current->accessKind : kind;
        event = " touched memory that is not its own";
        // The simulator's pointers into UB are offsets.
        constexpr uintptr_t kUbBytes = 256 * 1024;
        const bool isLow = reinterpret_cast<uintptr_t>(details->si_addr) < kUbBytes;
        if (isLow && current != nullptr && current->isAiCore) {
            event =
                " touched memory that is not its own, through a null pointer or one from a LocalTensor's GetPhyAddr, "
                "which the simulator cannot follow";
        } else if (isLow) {
            event = " touched memory that is not its own, through a null pointer";
            clue = current != nullptr ? current->nullClue.c_str() : "";
        }
    }
    Print({"\nfatal ", kind, ": ", current != nullptr ? current->name.c_str() : "the aclnn function", event,
           *clue != 0 ? ". " : "", clue, "\n"});
    _exit(128 + number);
}
} // namespace

void KeepSignalHandlers()
{
    keepsHandlers = true;
}

void ReportFatalSignals()
{
    if (keepsHandlers) {
        return;
    }
    // The handler needs a stack of its own, since the crash may be a stack overflow.
    static char memory[1 << 16];
    stack_t stack = {};
    stack.ss_sp = memory;
    stack.ss_size = sizeof(memory);
    sigaltstack(&stack, nullptr);

    struct sigaction action = {};
    action.sa_sigaction = OnFatalSignal;
    action.sa_flags = SA_ONSTACK | SA_SIGINFO;
    for (int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGPROF}) {
        sigaction(number, &action, nullptr);
    }
}

Activity::Activity(std::string name, const char* accessKind)
    : name(std::move(name)), accessKind(accessKind), outer_(current)
{
    current = this;
}

Activity::~Activity()
{
    // The kernels of several ranks end in any order.
    Activity** link = &current;
    while (*link != this) {
        link = &(*link)->outer_;
    }
    *link = outer_;
}

void NoteNullPointer(std::string origin)
{
    if (current != nullptr) {
        current->nullClue = std::move(origin);
    }
}
} // namespace simhost
