// A call's tensors by their positions in the OpDef. CpuKernelContext has the members of all lists in one row.
#ifndef OPGEN_AICPU_OPERANDS_H
#define OPGEN_AICPU_OPERANDS_H

#include <algorithm>
#include <set>
#include <utility>

#include "../op_host/host_lists.h"
#include "aicpu_arrays.h"
#include "cpu_kernel.h"

namespace aicpu {
namespace opgen {

// A tensor or a member.
class Operand : public Array {
public:
    explicit Operand(const Tensor* tensor)
        : Operand(tensor->GetData(), tensor->GetDataSize(), tensor->GetDataType(),
                  tensor->GetTensorShape()->GetDimSizes())
    {
    }
    Operand(void* data, uint64_t bytes, DataType dtype, const opcall::Shape& shape) : bytes_(bytes), dtype_(dtype)
    {
        data_ = data;
        shape_ = shape;
    }

    DataType GetDataType() const
    {
        return dtype_;
    }

    // From now on it is a copy of the tensor. False if memory runs out.
    bool Detach()
    {
        const char* original = static_cast<const char*>(data_);
        if (!Own(bytes_)) {
            return false;
        }
        std::copy_n(original, bytes_, static_cast<char*>(data_));
        return true;
    }

private:
    uint64_t bytes_;
    DataType dtype_;
};

// Copies all inputs into the output. False if it is not just large enough.
inline bool MakeBundle(const CpuKernelContext& context)
{
    char* next = static_cast<char*>(context.Output(0)->GetData());
    const char* end = next + context.Output(0)->GetDataSize();
    for (uint32_t index = 0; index < context.GetInputsSize(); ++index) {
        const Operand member(context.Input(index));
        const opcall::Shape& shape = member.GetDimSizes();
        const int64_t bytes = member.NumElements() == 0 ? 0 : static_cast<int64_t>(context.Input(index)->GetDataSize());
        if (shape.size() > opcall::kMaxRank || opcall::BundledBytes(bytes) > end - next) {
            return false;
        }
        auto* record = reinterpret_cast<opcall::BundleRecord*>(next);
        *record = {opcall::Length(shape), {}, bytes};
        std::copy(shape.begin(), shape.end(), record->dims);
        char* padding = std::copy_n(static_cast<const char*>(member.GetData()), bytes, next + sizeof(*record));
        next += opcall::BundledBytes(bytes);
        std::fill(padding, next, '\0');
    }
    return next == end;
}

class Operands {
public:
    // Each flag tells whether an input or an output is a list.
    Operands(const CpuKernelContext& context, const std::vector<bool>& inputs, const std::vector<bool>& outputs,
             bool isBundled)
        : context_(context),
          inputs_(Sorted(inputs, context.GetInputsSize(), &CpuKernelContext::Input, isBundled)),
          outputs_(Sorted(outputs, context.GetOutputsSize(), &CpuKernelContext::Output, false))
    {
    }

    const Operand* Input(size_t position, int64_t member = 0) const
    {
        return Find(inputs_[position], member);
    }

    const Operand* Output(size_t position, int64_t member = 0) const
    {
        return Find(outputs_[position], member);
    }

    opcall::Shapes InputShapes(size_t position) const
    {
        opcall::Shapes shapes;
        for (const Operand& member : inputs_[position]) {
            shapes.push_back(member.GetDimSizes());
        }
        return shapes;
    }

    const AttrValue* GetAttr(const char* name) const
    {
        return context_.GetAttr(name);
    }

    // A caller may give an output the memory of an input, which is then copied. The stages themselves see to the
    // `updates`: pairs of an input's position and an output's. False if memory runs out.
    bool CopyOverwrittenInputs(const std::set<std::pair<size_t, size_t>>& updates)
    {
        std::map<const void*, size_t> written;
        for (size_t position = 0; position < outputs_.size(); ++position) {
            for (const Operand& member : outputs_[position]) {
                if (member.NumElements() != 0) {
                    written[member.GetData()] = position;
                }
            }
        }
        for (size_t position = 0; position < inputs_.size(); ++position) {
            for (Operand& member : inputs_[position]) {
                const auto output = written.find(member.GetData());
                const bool isOverwritten = output != written.end() && member.NumElements() != 0;
                if (isOverwritten && updates.count({position, output->second}) == 0 && !member.Detach()) {
                    return false;
                }
            }
        }
        return true;
    }

private:
    using List = std::vector<Operand>;
    using Getter = Tensor* (CpuKernelContext::*)(uint32_t) const;

    static const Operand* Find(const List& list, int64_t member)
    {
        return member < opcall::Length(list) ? &list[member] : nullptr;
    }

    static void Unbundle(const Tensor* bundle, List& members)
    {
        char* next = static_cast<char*>(bundle->GetData());
        for (const char* end = next + bundle->GetDataSize(); next < end;) {
            const auto* record = reinterpret_cast<const opcall::BundleRecord*>(next);
            members.emplace_back(next + sizeof(*record), record->elementsBytes, bundle->GetDataType(),
                                 opcall::Shape(record->dims, record->dims + record->rank));
            next += opcall::BundledBytes(record->elementsBytes);
        }
    }

    std::vector<List> Sorted(const std::vector<bool>& isList, uint32_t tensors, Getter get, bool isBundled) const
    {
        const size_t lists = std::count(isList.begin(), isList.end(), true);
        const size_t length = lists == 0 ? 0 : opcall::MembersAmong(tensors, isList.size() - lists, lists);
        std::vector<List> sorted(isList.size());
        uint32_t index = 0;
        for (size_t position = 0; position < isList.size(); ++position) {
            for (size_t left = isList[position] ? length : 1; left > 0; --left) {
                const Tensor* tensor = (context_.*get)(index++);
                if (tensor != nullptr && isBundled && isList[position]) {
                    Unbundle(tensor, sorted[position]);
                } else if (tensor != nullptr) {
                    sorted[position].emplace_back(tensor);
                }
            }
        }
        return sorted;
    }

    const CpuKernelContext& context_;
    std::vector<List> inputs_;
    std::vector<List> outputs_;
};

} // namespace opgen
} // namespace aicpu

#endif // OPGEN_AICPU_OPERANDS_H
