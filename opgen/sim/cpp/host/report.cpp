#include "host/report.h"

#include <algorithm>
#include <cstdio>
#include <tuple>

namespace simhost {
namespace {
namespace device = opgen::device;

constexpr uint8_t kStorePipe = 5;

std::string Quote(const std::string& text)
{
    std::string quoted = "\"";
    for (char character : text) {
        const bool plain = static_cast<unsigned char>(character) >= ' ' && character != '"' && character != '\\';
        quoted += plain ? std::string(1, character) : Format("\\u%04x", character);
    }
    return quoted + "\"";
}

template <typename Items, typename ToJson>
std::string List(const Items& items, ToJson toJson)
{
    std::string text;
    for (const auto& item : items) {
        text += (text.empty() ? "" : ",") + toJson(item);
    }
    return "[" + text + "]";
}

std::string FaultJson(const device::Fault& fault)
{
    return Format("[%s,%s,%s,%u,%d]", Quote(fault.kind).c_str(), Quote(fault.message).c_str(),
                  Quote(fault.file).c_str(), fault.line, fault.core);
}

// The buffers of one queue make one entry.
std::string UbBuffersJson(const std::vector<device::UbBuffer>& buffers)
{
    std::vector<std::pair<const device::UbBuffer*, uint32_t>> groups;
    for (const device::UbBuffer& buffer : buffers) {
        if (buffer.slot == 0) {
            groups.emplace_back(&buffer, 0);
        }
        ++groups.back().second;
    }
    return List(groups, [](const auto& group) {
        const device::UbBuffer& first = *group.first;
        return Format("[%s,%u,%u,%u,%s,%u]", Quote(first.position).c_str(), first.offset, first.bytes, group.second,
                      Quote(first.file).c_str(), first.line);
    });
}

std::string GmRangesJson(const device::Launch& launch, const std::vector<device::TraceEvent>& trace)
{
    struct Range {
        int64_t begin = INT64_MAX;
        int64_t end = INT64_MIN;
        uint64_t moved = 0;
        uint64_t transfers = 0;
        uint64_t largest = 0;
    };
    std::map<std::tuple<uint32_t, int, bool>, Range> ranges;
    for (const device::TraceEvent& event : trace) {
        if (event.kind != device::TraceKind::kInstruction || event.region < 0 || event.rows == 0) {
            continue;
        }
        Range& range = ranges[{event.core, event.region, event.pipe == kStorePipe}];
        const int64_t firstRow = event.gmOffset;
        const int64_t lastRow = firstRow + event.gmStride * (event.rows - 1);
        const uint64_t bytes = uint64_t{event.rows} * event.rowBytes;
        range.begin = std::min({range.begin, firstRow, lastRow});
        range.end = std::max(range.end, std::max(firstRow, lastRow) + event.rowBytes);
        range.moved += bytes;
        range.transfers += 1;
        range.largest = std::max(range.largest, bytes);
    }
    return List(ranges, [&](const auto& entry) {
        const auto& [core, region, written] = entry.first;
        const Range& range = entry.second;
        return Format("[%u,%s,%s,%ld,%ld,%lu,%lu,%lu]", core, Quote(launch.regions[region].name).c_str(),
                      written ? "true" : "false", range.begin, range.end, range.moved, range.transfers, range.largest);
    });
}

std::string LayoutJson(const std::pair<const std::string, TilingLayout>& entry)
{
    const std::string fields = List(entry.second.fields, [](const TilingField& field) {
        return Format("[%s,%s,%zu,%s]", Quote(field.type).c_str(), Quote(field.name).c_str(), field.count,
                      field.isStruct ? "true" : "false");
    });
    return "[" + Quote(entry.first) + "," + Quote(entry.second.name) + "," + fields + "]";
}

std::string SettingsJson(const Operator& definition)
{
    const auto config = definition.configs.find(Platform().family);
    const auto pair = [](const auto& setting) {
        return "[" + Quote(setting.first) + "," + Quote(setting.second) + "]";
    };
    return config == definition.configs.end() ? "[]" : List(config->second->settings, pair);
}

// Where the events stand in the file, and the names that they index.
std::string SaveTrace(const device::Result& result)
{
    const std::string& path = CurrentCall().traceFile;
    if (path.empty()) {
        return "null";
    }
    FILE* file = fopen(path.c_str(), "ab");
    const size_t first = file == nullptr ? 0 : ftell(file) / sizeof(device::TraceEvent);
    const size_t count = result.trace.size();
    const bool saved = file != nullptr && fwrite(result.trace.data(), sizeof(device::TraceEvent), count, file) == count;
    if (file == nullptr || fclose(file) != 0 || !saved) {
        RaiseFault("trace", "there is no memory for the trace");
    }
    return Format("[%zu,%zu,%s]", first, count, List(result.traceNames, Quote).c_str());
}
} // namespace

void RecordAiCoreLaunch(const std::string& opType, const Tiling& tiling, const device::Launch& launch,
                        const device::Result& result)
{
    const auto number = [](uint64_t value) { return std::to_string(value); };
    CurrentCall().launches.push_back(Format(
        R"([%s,"aicore",%u,%lu,%s,%s,%s,%s,%s])", Quote(opType).c_str(), tiling.blockDim, tiling.key,
        List(tiling.data, number).c_str(), List(tiling.workspaceSizes, number).c_str(),
        UbBuffersJson(result.ubMap).c_str(), GmRangesJson(launch, result.trace).c_str(), SaveTrace(result).c_str()));
}

void RecordAiCpuLaunch(const std::string& opType)
{
    CurrentCall().launches.push_back(Format(R"([%s,"aicpu",1,0,[],[],[],[],null])", Quote(opType).c_str()));
}

std::string ReportCall()
{
    const Call& call = CurrentCall();
    return Format(R"({"steps":%u,"cached":%s,"fault":%s,"warnings":%s,"launches":%s,"builtins":%s})", call.steps,
                  call.cached ? "true" : "false", call.fault ? FaultJson(*call.fault).c_str() : "null",
                  List(call.warnings, FaultJson).c_str(),
                  List(call.launches, [](const std::string& json) { return json; }).c_str(),
                  List(call.builtins, Quote).c_str());
}

std::string ReportDefinition(const Operator& definition)
{
    const std::string tensors = List(definition.ParametersOn(Platform().family), [](const Parameter* parameter) {
        const auto code = [](int type) { return std::to_string(type); };
        return "[" + Quote(parameter->name) + "," + List(parameter->types, code) + "," +
               List(parameter->typesOfAllColumns, code) + "]";
    });
    const std::string attrs = List(definition.attrs, [](const AttrDef& attr) {
        return Format(R"([%s,"%s",%s])", Quote(attr.name).c_str(), NameOf(attr.fallback.kind),
                      attr.required ? "true" : "false");
    });
    std::vector<std::string> read;
    size_t index = 0;
    for (const Parameter& input : definition.prototype.inputs) {
        if (definition.ReadsValuesOf(index++)) {
            read.push_back(input.name);
        }
    }
    return Format(R"({"type":%s,"inputs":%zu,"tensors":%s,"attrs":%s,"settings":%s,"layouts":%s,"read":%s})",
                  Quote(definition.type).c_str(), definition.prototype.inputs.size(), tensors.c_str(), attrs.c_str(),
                  SettingsJson(definition).c_str(), List(TilingLayouts(), LayoutJson).c_str(),
                  List(read, Quote).c_str());
}
} // namespace simhost
