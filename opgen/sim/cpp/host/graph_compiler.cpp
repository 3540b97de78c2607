// What the graph compiler does with one node: it infers the outputs, and chooses an engine. opgen/sim/graph.py asks.
#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "exe_graph/runtime/infer_shape_range_context.h"
#include "graph/operator.h"
#include "host/crashes.h"
#include "host/graph_prototype.h"
#include "host/node.h"

namespace simhost {
namespace {
template <typename T>
T Read(std::istream& words)
{
    T value{};
    words >> value;
    return value;
}

template <typename T>
std::vector<T> ReadList(std::istream& words)
{
    std::vector<T> items(Read<size_t>(words));
    for (T& item : items) {
        item = static_cast<T>(Read<int64_t>(words));
    }
    return items;
}

// A float comes as its bits, so that every value arrives as it is.
std::vector<float> ReadFloats(std::istream& words)
{
    const std::vector<uint32_t> bits = ReadList<uint32_t>(words);
    std::vector<float> values(bits.size());
    std::copy_n(reinterpret_cast<const char*>(bits.data()), bits.size() * sizeof(float),
                reinterpret_cast<char*>(values.data()));
    return values;
}

gert::Shape ReadShape(std::istream& words)
{
    gert::Shape shape;
    for (const int64_t dim : ReadList<int64_t>(words)) {
        shape.AppendDim(dim);
    }
    return shape;
}

AttrValue ReadAttr(std::istream& words, ArgKind kind)
{
    if (kind == ArgKind::Bool || kind == ArgKind::Int) {
        const int64_t value = ReadList<int64_t>(words).at(0);
        return kind == ArgKind::Bool ? AttrValue(value != 0) : AttrValue(value);
    }
    if (kind == ArgKind::Float) {
        return AttrValue(ReadFloats(words).at(0));
    }
    AttrValue value;
    value.kind = kind;
    if (kind == ArgKind::String) {
        const std::vector<char> text = ReadList<char>(words);
        value.text.assign(text.begin(), text.end());
    } else if (kind == ArgKind::Ints) {
        value.ints = ReadList<int64_t>(words);
    } else {
        value.floats = ReadFloats(words);
    }
    return value;
}

std::string Json(const gert::Shape& shape)
{
    std::string text;
    for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) {
        text += (axis == 0 ? "" : ",") + std::to_string(shape[axis]);
    }
    return "[" + text + "]";
}

struct Bounds {
    gert::Shape least;
    gert::Shape most;
};

// A node's tensors have no memory. These stand for them until the node has its own descriptions.
class Edges {
public:
    Arg Add(const GraphTensor& declared, size_t count)
    {
        std::vector<const aclTensor*> members;
        while (members.size() < count) {
            members.push_back(executor_.AllocTensor(op::Shape(), ge::DT_FLOAT));
        }
        if (declared.option == ops::DYNAMIC) {
            return executor_.Own(new aclTensorList(members.data(), members.size()));
        }
        return members.empty() ? nullptr : members[0];
    }

private:
    UniqueExecutor owner_{"graph"};
    Executor& executor_ = Executor::Of(owner_.get());
};

void Describe(gert::Tensor& tensor, ge::DataType type, const gert::Shape& dims)
{
    gert::StorageShape shape;
    shape.MutableOriginShape() = shape.MutableStorageShape() = dims;
    tensor = gert::Tensor(shape, gert::CompileTimeTensorDesc(type, ge::FORMAT_ND), nullptr);
}

// Whether every tensor's dtype passes a test, which is also given the position of its parameter.
template <typename Test>
bool EachDtype(const Side& side, Test passes)
{
    for (size_t position = 0; position < side.parameters.size(); ++position) {
        const gert::AnchorInstanceInfo& place = side.parameters[position];
        for (size_t member = 0; member < place.GetInstanceNum(); ++member) {
            if (!passes(position, side.views[place.GetInstanceStart() + member].GetDataType())) {
                return false;
            }
        }
    }
    return true;
}

void InferOutputs(Node& node, const GraphPrototype& prototype)
{
    std::vector<ge::DataType> types(node.outputs.views.size(), ge::DT_UNDEFINED);
    gert::InferDataTypeContext context(node, types.data());
    if (node.definition.inferDataType == nullptr || node.definition.inferDataType(&context) != ge::GRAPH_SUCCESS) {
        Refuse(ACLNN_ERR_INNER, "The dtype inference of " + node.definition.type + " failed.");
    }
    for (size_t index = 0; index < types.size(); ++index) {
        Describe(node.outputs.views[index], types[index], gert::Shape());
    }
    if (!EachDtype(node.inputs, [&](size_t at, ge::DataType type) { return prototype.inputs[at].Allows(type); }) ||
        !EachDtype(node.outputs, [&](size_t at, ge::DataType type) { return prototype.outputs[at].Allows(type); })) {
        Refuse(ACLNN_ERR_INNER, "The prototype does not allow " + node.DescribeTypes() + ".");
    }
    const std::vector<gert::Shape> shapes = node.InferShapes();
    for (size_t index = 0; index < types.size(); ++index) {
        Describe(node.outputs.views[index], types[index], shapes[index]);
    }
}

// Without a function for ranges, shape inference is run on the least shapes and on the greatest.
std::vector<Bounds> InferRanges(Node& node, std::vector<Bounds>& inputs)
{
    std::vector<Bounds> outputs(node.outputs.views.size());
    if (node.definition.inferShapeRange == nullptr) {
        const std::vector<gert::Tensor> given = node.inputs.views;
        for (const auto end : {&Bounds::least, &Bounds::most}) {
            for (size_t index = 0; index < inputs.size(); ++index) {
                Describe(node.inputs.views[index], given[index].GetDataType(), inputs[index].*end);
            }
            const std::vector<gert::Shape> shapes = node.InferShapes();
            for (size_t index = 0; index < outputs.size(); ++index) {
                outputs[index].*end = shapes[index];
            }
        }
        node.inputs.views = given;
        return outputs;
    }
    const auto rangesOf = [](std::vector<Bounds>& tensors) {
        std::vector<gert::Range<gert::Shape>> ranges;
        for (Bounds& bounds : tensors) {
            ranges.emplace_back(&bounds.least, &bounds.most);
        }
        return ranges;
    };
    auto inputRanges = rangesOf(inputs);
    auto outputRanges = rangesOf(outputs);
    gert::InferShapeRangeContext context(node, inputRanges.data(), outputRanges.data());
    if (node.definition.inferShapeRange(&context) != ge::GRAPH_SUCCESS) {
        Refuse(ACLNN_ERR_INNER, "The range inference of " + node.definition.type + " failed.");
    }
    return outputs;
}

// Each tensor is asked about alone, and the usual precision modes let these three be cast to one another.
bool AiCoreTakes(const Node& node)
{
    const std::vector<const Parameter*> parameters = node.definition.ParametersOn(Platform().family);
    const auto isCast = [](ge::DataType type) {
        return type == ge::DT_FLOAT || type == ge::DT_FLOAT16 || type == ge::DT_BF16;
    };
    const auto from = [&](size_t first) {
        return [&, first](size_t position, ge::DataType type) {
            const std::vector<ge::DataType>& listed = parameters[first + position]->types;
            return std::any_of(listed.begin(), listed.end(),
                               [&](ge::DataType each) { return each == type || (isCast(each) && isCast(type)); });
        };
    };
    if (parameters.empty() || !EachDtype(node.inputs, from(0)) ||
        !EachDtype(node.outputs, from(node.inputs.parameters.size()))) {
        return false;
    }
    if (!node.definition.configs.at(Platform().family)->needsSupportCheck) {
        return true;
    }
    ge::AscendString result;
    return node.definition.checkSupport != nullptr &&
           node.definition.checkSupport(ge::Operator(node), result) == ge::GRAPH_SUCCESS &&
           std::string(result.GetString()).find(R"("isSupported": "True")") != std::string::npos;
}

bool AiCpuTakes(const Node& node)
{
    const auto under = [&](const std::string& prefix) {
        return [&node, prefix](size_t position, ge::DataType type) {
            const auto entry = node.definition.cpuTypes.find(prefix + std::to_string(position));
            return entry != node.definition.cpuTypes.end() && (entry->second >> type & 1) != 0;
        };
    };
    return EachDtype(node.inputs, under("input")) && EachDtype(node.outputs, under("output"));
}

std::string Compile(std::istream& words)
{
    const Operator& definition = OperatorNamed(Read<std::string>(words));
    Activity activity("the graph compiler, on " + definition.type);
    const GraphPrototype& prototype = PrototypeOf(definition);
    Edges edges;
    Arguments arguments;
    for (const GraphTensor& input : prototype.inputs) {
        arguments.inputs.push_back(edges.Add(input, Read<size_t>(words)));
    }
    const auto members = Read<size_t>(words);
    for (const GraphTensor& output : prototype.outputs) {
        arguments.outputs.push_back(edges.Add(output, output.option == ops::DYNAMIC ? members : 1));
    }
    auto defined = definition.attrs.begin();
    for (const GraphAttr& attr : prototype.attrs) {
        const bool isGiven = Read<bool>(words);
        if (!isGiven && !attr.fallback) {
            Refuse(ACLNN_ERR_INNER, "The node lacks the attr " + attr.name + ".");
        }
        arguments.attrs.push_back(isGiven ? ReadAttr(words, defined->fallback.kind) : *attr.fallback);
        ++defined;
    }
    Node node(definition, arguments, {"", 0});
    const bool hasRanges = Read<bool>(words);
    std::vector<Bounds> bounds;
    for (gert::Tensor& input : node.inputs.views) {
        const auto type = static_cast<ge::DataType>(Read<int>(words));
        Describe(input, type, ReadShape(words));
        bounds.push_back({ReadShape(words), ReadShape(words)});
    }

    InferOutputs(node, prototype);
    bounds = hasRanges ? InferRanges(node, bounds) : std::vector<Bounds>(node.outputs.views.size());
    const bool isOnAiCore = AiCoreTakes(node);
    if (!isOnAiCore && !AiCpuTakes(node)) {
        Refuse(ACLNN_ERR_INNER, "No engine takes " + node.DescribeTypes() + ".");
    }
    std::string outputs;
    for (size_t index = 0; index < bounds.size(); ++index) {
        const gert::Tensor& output = node.outputs.views[index];
        outputs += Format("%s[%d,%s,%s,%s]", index == 0 ? "" : ",", output.GetDataType(),
                          Json(output.GetOriginShape()).c_str(), Json(bounds[index].least).c_str(),
                          Json(bounds[index].most).c_str());
    }
    return Format(R"({"engine":"%s","outputs":[)", isOnAiCore ? "aicore" : "aicpu") + outputs + "]}";
}
} // namespace
} // namespace simhost

namespace gert {
const Range<Shape>* InferShapeRangeContext::GetInputShapeRange(size_t index) const
{
    return index < GetComputeNodeInputNum() ? &inputs_[index] : nullptr;
}

const Range<Shape>* InferShapeRangeContext::GetDynamicInputShapeRange(size_t irIndex, size_t member) const
{
    const AnchorInstanceInfo* info = GetIrInputInstanceInfo(irIndex);
    return info == nullptr || member >= info->GetInstanceNum() ? nullptr : &inputs_[info->GetInstanceStart() + member];
}

Range<Shape>* InferShapeRangeContext::GetOutputShapeRange(size_t index)
{
    return index < GetComputeNodeOutputNum() ? &outputs_[index] : nullptr;
}
} // namespace gert

// The answer is JSON, which is null if the node is refused or there is a fault. It lasts until the next call.
extern "C" const char* sim_compile_node(const char* request)
{
    static std::string answer;
    answer = "null";
    simhost::CurrentCall() = simhost::Call();
    std::istringstream words(request);
    simhost::StatusOf([&] { answer = simhost::Compile(words); });
    return answer.c_str();
}
