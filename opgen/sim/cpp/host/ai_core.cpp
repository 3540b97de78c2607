// A launch on the AI Core: finds the kernel and runs tiling in the first phase, and runs the kernel in the second.
#include <algorithm>

#include "host/crashes.h"
#include "host/hccl.h"
#include "host/node.h"
#include "host/report.h"
#include "opdev/format_utils.h"
#include "opdev/make_op_executor.h"

namespace simhost {
namespace {
namespace device = opgen::device;

constexpr uint32_t kMostBlocks = 65535;
constexpr size_t kMostInputs = 32; // of the OpDef, where a list counts once

// One parameter of the OpDef, with the tensors that the launch passes for it.
struct Binding {
    const Parameter* parameter;
    const Side* side;
    size_t first;
    size_t count;
};

std::vector<Binding> Bind(const Node& node)
{
    const std::vector<const Parameter*> parameters = node.definition.ParametersOn(Platform().family);
    if (parameters.empty()) {
        Refuse(ACLNN_ERR_INNER_FIND_KERNEL_ERROR,
               "The OpDef of " + node.definition.type + " has no AI Core config for " + Platform().family + ".");
    }
    if (node.inputs.parameters.size() > kMostInputs) {
        Refuse(ACLNN_ERR_INNER_INPUT_NUM_IN_JSON_TOO_LARGE,
               Format("The OpDef of %s has more than %zu inputs.", node.definition.type.c_str(), kMostInputs));
    }
    std::vector<Binding> bindings;
    for (const Side* side : {&node.inputs, &node.outputs}) {
        for (const gert::AnchorInstanceInfo& info : side->parameters) {
            bindings.push_back({parameters[bindings.size()], side, info.GetInstanceStart(), info.GetInstanceNum()});
        }
    }
    return bindings;
}

// The vendor's build refuses an OpDef whose lists differ in length.
size_t CountColumns(const std::vector<Binding>& bindings)
{
    size_t columns = 1;
    for (const Binding& binding : bindings) {
        columns = std::max(columns, binding.parameter->types.size());
    }
    for (const Binding& binding : bindings) {
        const Parameter& parameter = *binding.parameter;
        const auto fits = [&](const std::vector<ge::Format>& formats) {
            return formats.empty() || formats.size() == columns;
        };
        const bool typesFit = parameter.types.size() == columns || !parameter.typesOfAllColumns.empty();
        if (!typesFit || !fits(parameter.formats) || !fits(parameter.unknownShapeFormats)) {
            RaiseFault("op-def", Format("every list of dtypes and formats of %s must have %zu entries",
                                        parameter.name.c_str(), columns));
        }
    }
    return columns;
}

bool FitsColumn(const Binding& binding, size_t column)
{
    const Parameter& parameter = *binding.parameter;
    const std::vector<ge::Format>& anyColumn = parameter.formatsOfAllColumns;
    const ge::Format listed = parameter.formats.empty() ? ge::FORMAT_ND : parameter.formats[column];
    const gert::Tensor* first = binding.side->views.data() + binding.first;
    return std::all_of(first, first + binding.count, [&](const gert::Tensor& tensor) {
        // ND stands for every format that keeps the elements in their plain order.
        const ge::Format format =
            op::IsPrivateFormat(tensor.GetStorageFormat()) ? tensor.GetStorageFormat() : ge::FORMAT_ND;
        const auto takes = [&](ge::Format each) { return each == format || each == tensor.GetStorageFormat(); };
        const bool formatFits =
            anyColumn.empty() ? takes(listed) : std::any_of(anyColumn.begin(), anyColumn.end(), takes);
        const std::vector<ge::DataType>& anyType = parameter.typesOfAllColumns;
        return formatFits && (anyType.empty() ? tensor.GetDataType() == parameter.types[column]
                                              : std::count(anyType.begin(), anyType.end(), tensor.GetDataType()) > 0);
    });
}

bool HasType(const KernelVariant& variant, const Parameter& parameter, ge::DataType type)
{
    return variant.signature.find(Format(" %s=%d ", parameter.name.c_str(), type)) != std::string::npos;
}

// CANN's key for a binary leaves optional tensors out.
bool FitsVariant(const Binding& binding, const KernelVariant& variant)
{
    return binding.parameter->option == ops::OPTIONAL ||
           HasType(variant, *binding.parameter, binding.side->views[binding.first].GetDataType());
}

// The first column of the OpDef that has the variant's dtypes, or else the number of columns.
size_t ColumnOf(const KernelVariant& variant, const std::vector<Binding>& bindings, size_t columns)
{
    for (size_t column = 0; column < columns; ++column) {
        if (std::all_of(bindings.begin(), bindings.end(), [&](const Binding& binding) {
                const Parameter& parameter = *binding.parameter;
                return !parameter.typesOfAllColumns.empty() || HasType(variant, parameter, parameter.types[column]);
            })) {
            return column;
        }
    }
    return columns;
}

const KernelVariant& FindKernel(const Node& node, const std::vector<Binding>& bindings)
{
    bool listed = false;
    const size_t columns = CountColumns(bindings);
    for (size_t column = columns; column-- > 0 && !listed;) {
        listed = std::all_of(bindings.begin(), bindings.end(),
                             [&](const Binding& binding) { return FitsColumn(binding, column); });
    }
    // Of the columns with the same required tensors, CANN's build compiles only the first.
    const KernelVariant* best = nullptr;
    for (const KernelVariant& variant : KernelVariants()) {
        if (!variant.opType.empty() && variant.opType != node.definition.type) {
            continue;
        }
        const bool fits = std::all_of(bindings.begin(), bindings.end(),
                                      [&](const Binding& binding) { return FitsVariant(binding, variant); });
        if (fits && (best == nullptr || ColumnOf(variant, bindings, columns) < ColumnOf(*best, bindings, columns))) {
            best = &variant;
        }
    }
    if (!listed || best == nullptr) {
        Refuse(ACLNN_ERR_INNER_FIND_KERNEL_ERROR,
               Format("%s has no AI Core kernel on %s for %s: %s.", node.definition.type.c_str(),
                      Platform().family.c_str(), node.DescribeTypes().c_str(),
                      listed ? "none was compiled" : "its OpDef lists no such dtypes and formats"));
    }
    if (best->parameterCount != bindings.size() + 2) {
        RaiseFault(
            "launch-arguments",
            Format("the kernel takes %u pointers, but the OpDef's tensors, the workspace and the tiling data make %zu",
                   best->parameterCount, bindings.size() + 2),
            node.site);
    }
    return *best;
}

Tiling RunTiling(const Node& node)
{
    const Operator& definition = node.definition;
    Activity activity("the tiling of " + definition.type);
    gert::TilingParseContext parseContext(node, definition.compileInfo);
    Tiling tiling;
    tiling.data.resize(definition.tilingCapacity, kPoison);
    gert::TilingContext context(node, definition.compileInfo, tiling);
    const bool parsed = definition.tilingParse == nullptr || definition.tilingParse(&parseContext) == ge::GRAPH_SUCCESS;
    if (!parsed || definition.tiling == nullptr || definition.tiling(&context) != ge::GRAPH_SUCCESS) {
        Refuse(ACLNN_ERR_INNER_TILING_ERROR, "The tiling of " + definition.type + " failed.");
    }
    const size_t filled = context.GetRawTilingData()->GetDataSize();
    if (filled > definition.tilingCapacity) {
        RaiseFault(
            "tiling",
            Format("the tiling data has %zu bytes, but there is room for %zu", filled, definition.tilingCapacity),
            node.site);
    }
    if (tiling.blockDim == 0 || tiling.blockDim > kMostBlocks) {
        RaiseFault("tiling", Format("the block dim is %u, but must be from 1 to %u", tiling.blockDim, kMostBlocks),
                   node.site);
    }
    tiling.data.resize(filled);
    return tiling;
}

// A list reaches the kernel as 64-bit words: the byte offset of the addresses; for each member its rank, with 1 in the
// upper half, and its dims; then the addresses. That of an empty member may be null, and here it is. The graph engine
// writes a 0-d member as [1], though tiling sees it as it is.
std::vector<uint64_t> DescribeList(const Binding& binding, bool isGraph, CallSite site)
{
    std::vector<uint64_t> words = {0};
    for (size_t index = binding.first; index < binding.first + binding.count; ++index) {
        const gert::Shape& own = binding.side->views[index].GetStorageShape();
        const gert::Shape shape = isGraph && own.GetDimNum() == 0 ? gert::Shape({1}) : own;
        words.push_back(shape.GetDimNum() | (uint64_t{1} << 32));
        words.insert(words.end(), &shape[0], &shape[0] + shape.GetDimNum());
    }
    words[0] = words.size() * sizeof(uint64_t);
    for (size_t index = binding.first; index < binding.first + binding.count; ++index) {
        const aclTensor* member = binding.side->tensors[index];
        if (StorageOf(member).place == Place::Host) {
            RaiseFault("launch-arguments",
                       binding.side->names[index] + " is a host tensor, which CANN does not copy for a list", site);
        }
        words.push_back(member->IsEmpty() ? 0 : reinterpret_cast<uint64_t>(member->GetData()));
    }
    return words;
}

// An output that has an input's name in the OpDef is that input's memory. It starts with the input's data, and the
// kernel may leave any of it as it is. Any other output must be written whole, even in a call in place.
device::Role RoleOf(const Binding& binding, size_t member, const std::vector<Binding>& bindings, const Node& node)
{
    if (binding.side == &node.inputs) {
        return device::Role::kInput;
    }
    const aclTensor* output = node.outputs.tensors[binding.first + member];
    const bool updates = std::any_of(bindings.begin(), bindings.end(), [&](const Binding& other) {
        if (other.side != &node.inputs || other.parameter->name != binding.parameter->name || member >= other.count) {
            return false;
        }
        const aclTensor* input = node.inputs.tensors[other.first + member];
        return input->GetData() == output->GetData() && BytesOf(input) == BytesOf(output);
    });
    return updates ? device::Role::kInOut : device::Role::kOutput;
}

// Why the kernel has no tiling data, if it has none. That is no fault in itself, since a kernel may need none.
std::string WhyNoTilingData(const Tiling& tiling)
{
    if (tiling.data.empty()) {
        return "The tiling data has 0 bytes: the tiling function must call GetRawTilingData()->SetDataSize.";
    }
    if (std::all_of(tiling.data.begin(), tiling.data.end(), [](uint8_t byte) { return byte == kPoison; })) {
        return "The tiling data was never written: the tiling function must call SaveToBuffer, or fill the struct "
               "that GetTilingData gives.";
    }
    return "";
}

void RunKernel(const Node& node, const KernelVariant& kernel, Tiling& tiling, const aclTensor* workspace, int32_t rank,
               bool isGraph)
{
    Call& call = CurrentCall();
    device::Launch launch;
    launch.entry = kernel.thunk;
    launch.blockDim = tiling.blockDim;
    launch.tilingKey = tiling.key;
    launch.startsTogether = tiling.scheduleMode == 1;
    launch.cores = call.cores;
    launch.options = call.options;
    const auto pass = [&](const std::string& name, void* address, uint64_t bytes, device::Role role) {
        launch.regions.push_back({name, static_cast<uint8_t*>(address), bytes, role});
        return launch.regions.back().address;
    };

    std::list<std::vector<uint64_t>> lists;
    const std::vector<Binding> bindings = Bind(node);
    for (const Binding& binding : bindings) {
        uint8_t* argument = nullptr;
        for (size_t index = binding.first; index < binding.first + binding.count; ++index) {
            const aclTensor* tensor = binding.side->tensors[index];
            const device::Role role = RoleOf(binding, index - binding.first, bindings, node);
            argument = pass(binding.side->names[index], tensor->GetData(), BytesOf(tensor), role);
        }
        if (binding.parameter->option == ops::DYNAMIC) {
            std::vector<uint64_t>& words = lists.emplace_back(DescribeList(binding, isGraph, node.site));
            argument =
                pass(binding.parameter->name, words.data(), words.size() * sizeof(uint64_t), device::Role::kList);
        }
        launch.arguments.push_back(argument);
    }
    launch.arguments.push_back(
        workspace->IsEmpty() ? nullptr
                             : pass("workspace", workspace->GetData(), BytesOf(workspace), device::Role::kWorkspace));
    launch.arguments.push_back(pass("tiling", tiling.data.data(), tiling.data.size(), device::Role::kTiling));

    if (rank >= 0) {
        AddWindows(rank, launch.regions);
        launch.options.timingOnly = false; // the flags must really be stored
    }

    Activity activity("the AI Core kernel of " + node.definition.type);
    activity.isAiCore = true;
    const std::string lack = WhyNoTilingData(tiling);
    if (!lack.empty() && !tiling.data.empty()) {
        activity.clue = lack;
        device::Fault& warning = call.warnings.emplace_back();
        warning.kind = "tiling";
        warning.message = lack;
    }
    device::Result result = call.mode == Mode::TilingOnly ? device::Result() : device::Run(launch);
    if (result.fault) {
        // Of empty tiling data, only the attempt to load it is a consequence.
        if (!activity.clue.empty() || (!lack.empty() && result.fault->message.rfind("GET_TILING_DATA", 0) == 0)) {
            result.fault->message += ". " + lack;
        }
        throw *result.fault;
    }
    call.warnings.insert(call.warnings.end(), result.warnings.begin(), result.warnings.end());
    if (rank <= 0) {
        RecordAiCoreLaunch(node.definition.type, tiling, launch, result);
    }
}
} // namespace

void QueueOnAiCore(const Operator& definition, const Arguments& arguments, CallSite site, Executor& executor)
{
    Node* node = executor.Own(new Node(definition, arguments, site));
    if (executor.isGraph) {
        node->PresentAsInGraph();
    }
    const KernelVariant* kernel = &FindKernel(*node, Bind(*node));
    node->CheckLaunch();
    Tiling* tiling = executor.Own(new Tiling(RunTiling(*node)));
    const aclTensor* workspace =
        executor.NewKernelWorkspace(tiling->workspaceSizes.empty() ? 0 : tiling->workspaceSizes[0]);
    const int32_t rank = RankWhoseContextIsIn(tiling->data);
    executor.needsRanks = executor.needsRanks || rank >= 0;
    executor.Queue({definition.type, node->inputs.tensors, node->outputs.tensors,
                    [=, isGraph = executor.isGraph] { RunKernel(*node, *kernel, *tiling, workspace, rank, isGraph); },
                    site});
}

aclnnStatus QueueAiCore(const char* opType, CallSite site, aclOpExecutor* executor,
                        std::initializer_list<ArgGroup> groups)
{
    return StatusOf([&] { QueueOnAiCore(OperatorNamed(opType), Arguments(groups), site, Executor::Of(executor)); });
}
} // namespace simhost
