// A launch on the AI CPU, and the classes that its kernel sees.
#include "aicpu/cpu_kernel.h"
#include "host/cpu_tasks.h"
#include "host/crashes.h"
#include "host/guarded_buffer.h"
#include "host/node.h"
#include "host/report.h"
#include "opdev/aicpu/aicpu_task.h"

namespace simhost {
struct CpuLaunch {
    std::string opType;
    std::vector<aicpu::Tensor> inputs;
    std::vector<aicpu::Tensor> outputs;
    std::map<std::string, aicpu::AttrValue> attrs;
};

namespace {
using NamedAttrs = std::map<std::string, AttrValue>;
using AddressOf = std::function<uint8_t*(const aclTensor*)>;

// Larger launches run on the tensors themselves, to spare the memory of a copy.
constexpr uint64_t kMostGuardedBytes = 32 << 20;
// CANN keys a task by 2 bytes for each input tensor and a few more, in a buffer of 1,024 whose end it does not check.
constexpr size_t kMostInputTensors = 500;
// CANN fills an input's record with spaces, and leaves it so if the input is absent.
constexpr size_t kRecordDims = 8;
constexpr int64_t kUnsetDim = 0x2020202020202020;

std::vector<aicpu::Tensor> CpuTensors(const Side& side, const AddressOf& addressOf)
{
    std::vector<aicpu::Tensor> tensors;
    for (const gert::AnchorInstanceInfo& parameter : side.parameters) {
        if (parameter.GetInstanceNum() == 0) {
            tensors.emplace_back(nullptr, aicpu::DT_FLOAT, std::vector<int64_t>(kRecordDims, kUnsetDim));
        }
        for (size_t member = 0; member < parameter.GetInstanceNum(); ++member) {
            const size_t index = parameter.GetInstanceStart() + member;
            const gert::Shape& shape = side.views[index].GetStorageShape();
            tensors.emplace_back(addressOf(side.tensors[index]),
                                 static_cast<aicpu::DataType>(side.views[index].GetDataType()),
                                 std::vector<int64_t>(&shape[0], &shape[0] + shape.GetDimNum()));
        }
    }
    return tensors;
}

void Compute(const Node& node, const NamedAttrs& attrs, const AddressOf& addressOf)
{
    CpuLaunch launch{node.definition.type, CpuTensors(node.inputs, addressOf), CpuTensors(node.outputs, addressOf), {}};
    for (const auto& [name, value] : attrs) {
        launch.attrs.emplace(name, aicpu::AttrValue(value));
    }
    Activity activity("the AI CPU kernel of " + node.definition.type, "aicpu-out-of-bounds");
    aicpu::CpuKernelContext context(launch);
    const uint32_t status = std::unique_ptr<aicpu::CpuKernel>(node.definition.createCpuKernel())->Compute(context);
    if (status != 0) {
        Refuse(ACLNN_ERR_RUNTIME_ERROR,
               Format("The AI CPU kernel of %s returned %u.", node.definition.type.c_str(), status));
    }
}

// One run of the kernel on guarded copies, with outputs that start as `filler`.
class GuardedRun {
public:
    GuardedRun(const Node& node, const NamedAttrs& attrs, uint8_t filler)
    {
        for (const aclTensor* output : node.outputs.tensors) {
            uint8_t* data = BufferOf(output).Data();
            if (!Contains(node.inputs, output)) {
                std::fill_n(data, BytesOf(output), filler);
            }
        }
        for (const aclTensor* input : node.inputs.tensors) {
            if (!Contains(node.outputs, input)) {
                BufferOf(input).ForbidWrites();
            }
        }
        Compute(node, attrs, [&](const aclTensor* tensor) { return BufferOf(tensor).Data(); });
    }

    // Tensors with the same bytes share a copy, as in a call in place.
    GuardedBuffer& BufferOf(const aclTensor* tensor)
    {
        return buffers_.try_emplace(KeyOf(tensor), DataOf(tensor), BytesOf(tensor)).first->second;
    }

private:
    using Key = std::pair<uint8_t*, uint64_t>;
    static Key KeyOf(const aclTensor* tensor)
    {
        return {DataOf(tensor), BytesOf(tensor)};
    }
    static bool Contains(const Side& side, const aclTensor* tensor)
    {
        return std::any_of(side.tensors.begin(), side.tensors.end(),
                           [&](const aclTensor* other) { return KeyOf(other) == KeyOf(tensor); });
    }

    std::map<Key, GuardedBuffer> buffers_;
};

void ComputeGuarded(const Node& node, const NamedAttrs& attrs)
{
    GuardedRun first(node, attrs, kPoison);
    // An element that still holds the poison may be a true result. A second run, on another filler, tells which.
    std::optional<GuardedRun> second;
    for (size_t index = 0; index < node.outputs.tensors.size(); ++index) {
        const aclTensor* output = node.outputs.tensors[index];
        const char* name = node.outputs.names[index].c_str();
        if (first.BufferOf(output).WasWrittenBeforeStart()) {
            RaiseFault("aicpu-out-of-bounds", Format("the AI CPU kernel wrote before the start of %s", name),
                       node.site);
        }
        const size_t size = op::TypeSize(output->GetDataType());
        const uint8_t* data = first.BufferOf(output).Data();
        for (uint64_t offset = 0, end = BytesOf(output); offset < end; offset += size) {
            if (!std::all_of(data + offset, data + offset + size, [](uint8_t byte) { return byte == kPoison; })) {
                continue;
            }
            if (!second) {
                second.emplace(node, attrs, static_cast<uint8_t>(~kPoison));
            }
            if (second->BufferOf(output).Data()[offset] != kPoison) {
                RaiseFault("output-unwritten",
                           Format("the AI CPU kernel never wrote element %lu of %s", offset / size, name), node.site);
            }
        }
    }
    // Outputs may overlap, as two that take turns in one cache do. What the kernel left alone in one must not undo a
    // store into another.
    std::vector<std::vector<uint8_t>> before;
    for (const aclTensor* output : node.outputs.tensors) {
        before.emplace_back(DataOf(output), DataOf(output) + BytesOf(output));
    }
    for (size_t index = 0; index < before.size(); ++index) {
        const uint8_t* after = first.BufferOf(node.outputs.tensors[index]).Data();
        uint8_t* memory = DataOf(node.outputs.tensors[index]);
        for (size_t at = 0; at < before[index].size(); ++at) {
            memory[at] = after[at] == before[index][at] ? memory[at] : after[at];
        }
    }
}

void RunCpuKernel(const Node& node, const NamedAttrs& attrs)
{
    RecordAiCpuLaunch(node.definition.type);
    if (CurrentCall().mode != Mode::Run) {
        return;
    }
    uint64_t bytes = 0;
    for (const Side* side : {&node.inputs, &node.outputs}) {
        for (const aclTensor* tensor : side->tensors) {
            bytes += BytesOf(tensor);
        }
    }
    if (bytes <= kMostGuardedBytes) {
        ComputeGuarded(node, attrs);
    } else {
        Compute(node, attrs, DataOf);
    }
}

bool JsonLists(const Operator& definition, const Side& side, const std::string& prefix)
{
    for (size_t position = 0; position < side.parameters.size(); ++position) {
        const auto entry = definition.cpuTypes.find(prefix + std::to_string(position));
        const gert::AnchorInstanceInfo& parameter = side.parameters[position];
        for (size_t member = 0; member < parameter.GetInstanceNum(); ++member) {
            const ge::DataType type = side.views[parameter.GetInstanceStart() + member].GetDataType();
            if (entry == definition.cpuTypes.end() || (entry->second >> type & 1) == 0) {
                return false;
            }
        }
    }
    return true;
}

const AttrValue& Expect(const AttrValue& value, ArgKind kind)
{
    if (value.kind != kind) {
        RaiseFault("attr-type", Format("the AI CPU kernel reads as %s an attr that was passed as %s", NameOf(kind),
                                       NameOf(value.kind)));
    }
    return value;
}

// Gives the attrs by name, and leaves them in `arguments` in the OpDef's order, which inference needs.
NamedAttrs NameAttrs(const Operator& definition, const op::FVector<const char*>& names, Arguments& arguments,
                     CallSite site)
{
    if (names.size() != arguments.attrs.size()) {
        RaiseFault("launch-arguments",
                   Format("the launch has %zu attrs, but %zu names", arguments.attrs.size(), names.size()), site);
    }
    NamedAttrs named;
    for (size_t index = 0; index < names.size(); ++index) {
        named[names[index]] = arguments.attrs[index];
    }
    arguments.attrs.clear();
    for (const AttrDef& attr : definition.attrs) {
        arguments.attrs.push_back(named.count(attr.name) != 0 ? named[attr.name] : attr.fallback);
    }
    return named;
}
} // namespace

bool RegisterCpuKernel(const char* opType, aicpu::CpuKernel* (*create)())
{
    OperatorNamed(opType).createCpuKernel = create;
    return true;
}
} // namespace simhost

using namespace simhost;

aclnnStatus op::internal::AicpuTaskSpace::Queue(const char* registeredType, CallSite site, aclOpExecutor* executor,
                                                const FVector<const char*>& attrNames,
                                                std::initializer_list<ArgGroup> groups) const
{
    return StatusOf([&] {
        const Operator& definition = OperatorNamed(opType_.GetString());
        if (isTensorFlow_ || definition.type != registeredType || definition.createCpuKernel == nullptr) {
            Refuse(ACLNN_ERR_INNER_FIND_KERNEL_ERROR,
                   "No such AI CPU kernel is registered for " + definition.type + ".");
        }
        Arguments arguments(groups);
        const std::vector<AttrValue> passed = arguments.attrs;
        const NamedAttrs attrs = NameAttrs(definition, attrNames, arguments, site);
        const Node* node = Executor::Of(executor).Own(new Node(definition, arguments, site));
        if (!JsonLists(definition, node->inputs, "input") || !JsonLists(definition, node->outputs, "output")) {
            Refuse(ACLNN_ERR_INNER_FIND_KERNEL_ERROR, "The JSON of the AI CPU kernel of " + definition.type +
                                                          " does not list " + node->DescribeTypes() + ".");
        }
        if (node->inputs.tensors.size() > kMostInputTensors) {
            RaiseFault(
                "launch-arguments",
                simhost::Format("the AI CPU launch has %zu input tensors, but over %zu overflow a buffer in CANN",
                                node->inputs.tensors.size(), kMostInputTensors),
                site);
        }
        node->CheckLaunch();
        CheckTaskReuse(*node, passed);
        executor->AbandonCache();
        Executor::Of(executor).Queue(
            {definition.type, node->inputs.tensors, node->outputs.tensors, [=] { RunCpuKernel(*node, attrs); }, site});
    });
}

namespace aicpu {
int GetSizeByDataType(DataType dataType)
{
    return ge::GetSizeByDataType(static_cast<ge::DataType>(dataType));
}

TensorShape::TensorShape(const std::vector<int64_t>& dims) : dims_(dims) {}

std::vector<int64_t> TensorShape::GetDimSizes() const
{
    return dims_;
}

int64_t TensorShape::GetDimSize(int32_t index) const
{
    return index >= 0 && index < GetDims() ? dims_[index] : 0;
}

int32_t TensorShape::GetDims() const
{
    return static_cast<int32_t>(dims_.size());
}

int64_t TensorShape::NumElements() const
{
    int64_t count = 1;
    for (int64_t dim : dims_) {
        if (__builtin_mul_overflow(count, dim, &count)) {
            return -1;
        }
    }
    return count;
}

Tensor::Tensor(void* data, DataType dataType, const std::vector<int64_t>& dims)
    : data_(data), dataType_(dataType), shape_(new TensorShape(dims))
{
}

std::shared_ptr<TensorShape> Tensor::GetTensorShape() const
{
    return shape_;
}

uint64_t Tensor::GetDataSize() const
{
    return data_ == nullptr ? 0 : NumElements() * GetSizeByDataType(dataType_);
}

int64_t Tensor::NumElements() const
{
    return shape_->NumElements();
}

bool AttrValue::GetBool() const
{
    return Expect(value_, ArgKind::Bool).integer != 0;
}

int64_t AttrValue::GetInt() const
{
    return Expect(value_, ArgKind::Int).integer;
}

float AttrValue::GetFloat() const
{
    return Expect(value_, ArgKind::Float).single;
}

std::string AttrValue::GetString() const
{
    return Expect(value_, ArgKind::String).text;
}

std::vector<int64_t> AttrValue::GetListInt() const
{
    return Expect(value_, ArgKind::Ints).ints;
}

std::vector<float> AttrValue::GetListFloat() const
{
    return Expect(value_, ArgKind::Floats).floats;
}

std::string CpuKernelContext::GetOpType() const
{
    return launch_.opType;
}

Tensor* CpuKernelContext::Input(uint32_t index) const
{
    return index < GetInputsSize() ? &launch_.inputs[index] : nullptr;
}

Tensor* CpuKernelContext::Output(uint32_t index) const
{
    return index < GetOutputsSize() ? &launch_.outputs[index] : nullptr;
}

AttrValue* CpuKernelContext::GetAttr(std::string name) const
{
    const auto found = launch_.attrs.find(name);
    return found == launch_.attrs.end() ? nullptr : &found->second;
}

uint32_t CpuKernelContext::GetInputsSize() const
{
    return launch_.inputs.size();
}

uint32_t CpuKernelContext::GetOutputsSize() const
{
    return launch_.outputs.size();
}
} // namespace aicpu
