#include <algorithm>

#include "core.h"

namespace opgen::device {
namespace {

uint16_t NameIndex(const char* name)
{
    std::vector<std::string>& names = result->traceNames;
    const size_t index = std::find(names.begin(), names.end(), name) - names.begin();
    if (index == names.size()) {
        names.emplace_back(name);
    }
    return static_cast<uint16_t>(index);
}

} // namespace

TraceEvent* Trace(TraceKind kind, Pipe pipe, const char* name, Site site)
{
    if (!launch->options.trace) {
        return nullptr;
    }
    TraceEvent& event = result->trace.emplace_back();
    event.kind = kind;
    event.pipe = pipe;
    event.name = NameIndex(name);
    event.file = NameIndex(site.file);
    event.line = site.line;
    event.core = core.index;
    event.region = -1;
    std::fill(std::begin(event.ubAddress), std::end(event.ubAddress), -1);
    return &event;
}

} // namespace opgen::device
