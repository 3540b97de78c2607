#include "host/node.h"

#include <algorithm>

#include "aclnn_kernels/common/op_error_check.h"
#include "host/crashes.h"
#include "opdev/format_utils.h"
#include "opdev/make_op_executor.h"

namespace simhost {
namespace {
void AddTensor(Side& side, const aclTensor* tensor, const std::string& name)
{
    if (tensor == nullptr) {
        Refuse(ACLNN_ERR_INNER_NULLPTR, name + " is null, but is not optional.");
    }
    gert::StorageShape shape;
    shape.MutableOriginShape() = tensor->GetOriginalShape();
    shape.MutableStorageShape() = tensor->GetStorageShape();
    const void* hostData = StorageOf(tensor).place == Place::Host ? tensor->GetData() : nullptr;
    side.tensors.push_back(tensor);
    side.views.emplace_back(shape, gert::CompileTimeTensorDesc(tensor->GetDataType(), tensor->GetStorageFormat()),
                            hostData);
    side.names.push_back(name);
}

void AddMembers(Side& side, const aclTensorList* list, const std::string& name)
{
    if (list == nullptr || list->Size() == 0) {
        Refuse(ACLNN_ERR_INNER, name + " is a list with no members.");
    }
    for (uint64_t member = 0; member < list->Size(); ++member) {
        AddTensor(side, (*list)[member], Format("%s[%lu]", name.c_str(), member));
    }
}

Side MatchSide(const std::list<Parameter>& parameters, const std::vector<Arg>& args, const char* what, CallSite site)
{
    if (args.size() != parameters.size()) {
        RaiseFault("launch-arguments",
                   Format("the launch has %zu %s, but the OpDef has %zu", args.size(), what, parameters.size()), site);
    }
    Side side;
    const Arg* arg = args.data();
    for (const Parameter& parameter : parameters) {
        const bool isList = parameter.option == ops::DYNAMIC;
        if (arg->kind != (isList ? ArgKind::TensorList : ArgKind::Tensor)) {
            RaiseFault("launch-arguments",
                       parameter.name + (isList ? " must be an aclTensorList" : " must be an aclTensor"), site);
        }
        const size_t start = side.tensors.size();
        if (isList) {
            AddMembers(side, static_cast<const aclTensorList*>(arg->pointer), parameter.name);
        } else if (arg->pointer != nullptr || parameter.option != ops::OPTIONAL) {
            AddTensor(side, static_cast<const aclTensor*>(arg->pointer), parameter.name);
        }
        side.parameters.emplace_back(start, side.tensors.size() - start);
        ++arg;
    }
    return side;
}

ge::Format FormatFor(const Parameter& parameter, ge::Format given)
{
    const std::vector<ge::Format>& listed =
        parameter.formats.empty() ? parameter.formatsOfAllColumns : parameter.formats;
    const auto plain = std::find_if_not(listed.begin(), listed.end(), op::IsPrivateFormat);
    const bool stays = given != ge::FORMAT_ND || std::count(listed.begin(), listed.end(), given) > 0;
    return stays || plain == listed.end() ? given : *plain;
}

void CheckShapes(const Node& node)
{
    const std::vector<gert::Shape> inferred = node.InferShapes();
    for (size_t index = 0; index < inferred.size(); ++index) {
        const gert::Shape& actual = node.outputs.views[index].GetStorageShape();
        if (inferred[index] != actual) {
            RaiseFault("inference",
                       Format("shape inference gives %s for %s, but the launch passes %s", SIM_TEXT(inferred[index]),
                              node.outputs.names[index].c_str(), SIM_TEXT(actual)),
                       node.site);
        }
    }
}

void CheckDataTypes(const Node& node)
{
    Activity activity("the dtype inference of " + node.definition.type);
    std::vector<ge::DataType> inferred(node.outputs.tensors.size(), ge::DT_UNDEFINED);
    gert::InferDataTypeContext context(node, inferred.data());
    if (node.definition.inferDataType(&context) != ge::GRAPH_SUCCESS) {
        RaiseFault("inference", "dtype inference fails for " + node.DescribeTypes(), node.site);
    }
    for (size_t index = 0; index < inferred.size(); ++index) {
        const ge::DataType actual = node.outputs.views[index].GetDataType();
        if (inferred[index] != actual) {
            RaiseFault("inference",
                       Format("dtype inference gives %s for %s, but the launch passes %s", SIM_TEXT(inferred[index]),
                              node.outputs.names[index].c_str(), SIM_TEXT(actual)),
                       node.site);
        }
    }
}
} // namespace

Arguments::Arguments(std::initializer_list<ArgGroup> groups)
{
    for (const ArgGroup& group : groups) {
        for (const Arg& arg : group.args) {
            if (group.role == ArgRole::Attr) {
                attrs.emplace_back(arg);
            } else {
                (group.role == ArgRole::Input ? inputs : outputs).push_back(arg);
            }
        }
    }
}

Node::Node(const Operator& definition, const Arguments& arguments, CallSite site)
    : definition(definition), site(site), attrs(arguments.attrs)
{
    if (!definition.defined) {
        Refuse(ACLNN_ERR_INNER_FIND_KERNEL_ERROR, "There is no OpDef for " + definition.type + ".");
    }
    inputs = MatchSide(definition.prototype.inputs, arguments.inputs, "inputs", site);
    outputs = MatchSide(definition.prototype.outputs, arguments.outputs, "outputs", site);
    if (attrs.size() != definition.attrs.size()) {
        RaiseFault("launch-arguments",
                   Format("the launch has %zu attrs, but the OpDef has %zu", attrs.size(), definition.attrs.size()),
                   site);
    }
    for (const AttrValue& attr : attrs) {
        attrLists.push_back(attr.kind == ArgKind::Ints
                                ? gert::ContinuousVector(attr.ints.data(), attr.ints.size())
                                : gert::ContinuousVector(attr.floats.data(), attr.floats.size()));
    }
}

void Node::PresentAsInGraph()
{
    const std::vector<const Parameter*> parameters = definition.ParametersOn(Platform().family);
    for (size_t index = 0; index < parameters.size(); ++index) {
        const bool isInput = index < inputs.parameters.size();
        Side& side = isInput ? inputs : outputs;
        const gert::AnchorInstanceInfo& info = side.parameters[isInput ? index : index - inputs.parameters.size()];
        const bool isRead = isInput && definition.ReadsValuesOf(index);
        for (size_t at = info.GetInstanceStart(); at < info.GetInstanceStart() + info.GetInstanceNum(); ++at) {
            gert::Tensor& view = side.views[at];
            // The tensors of a plan have no memory.
            const void* data = isRead && CurrentCall().mode == Mode::Run ? side.tensors[at]->GetData() : view.GetAddr();
            view = {
                view.GetShape(), {view.GetDataType(), FormatFor(*parameters[index], view.GetStorageFormat())}, data};
        }
    }
}

std::vector<gert::Shape> Node::InferShapes() const
{
    Activity activity("the shape inference of " + definition.type);
    std::vector<gert::Shape> shapes(outputs.tensors.size());
    gert::InferShapeContext context(*this, shapes.data());
    if (definition.inferShape == nullptr || definition.inferShape(&context) != ge::GRAPH_SUCCESS) {
        Refuse(ACLNN_ERR_INNER_INFERSHAPE_ERROR, "The shape inference of " + definition.type + " failed.");
    }
    return shapes;
}

void Node::CheckLaunch() const
{
    for (const Side* side : {&inputs, &outputs}) {
        for (size_t index = 0; index < side->tensors.size(); ++index) {
            RequireContiguous(side->tensors[index], side->names[index], site);
        }
    }
    if (definition.inferShape != nullptr) {
        CheckShapes(*this);
    }
    if (definition.inferDataType != nullptr) {
        CheckDataTypes(*this);
    }
}

std::string Node::DescribeTypes() const
{
    std::string text;
    for (const Side* side : {&inputs, &outputs}) {
        for (size_t index = 0; index < side->tensors.size(); ++index) {
            text += (text.empty() ? "" : ", ") + side->names[index] + " " + SIM_TEXT(side->views[index].GetDataType());
        }
    }
    return text;
}

aclnnStatus InferShape(const char* opType, CallSite site, std::initializer_list<ArgGroup> groups)
{
    return StatusOf([&] {
        const Node node(OperatorNamed(opType), Arguments(groups), site);
        const std::vector<gert::Shape> shapes = node.InferShapes();
        for (size_t index = 0; index < shapes.size(); ++index) {
            auto* output = const_cast<aclTensor*>(node.outputs.tensors[index]);
            output->SetViewShape(shapes[index]);
            output->SetStorageShape(shapes[index]);
            output->SetOriginalShape(shapes[index]);
        }
    });
}
} // namespace simhost
