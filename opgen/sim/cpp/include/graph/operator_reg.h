// REG_OP, the prototype from which a graph makes its nodes. As in CANN, a tensor's dtypes are taken as text.
#pragma once

#include "graph/operator.h"

namespace ge {
using std::vector;

using OpBool = bool;
using OpInt = int64_t;
using OpFloat = float;
using OpString = std::string;
using OpType = DataType;
using OpListBool = std::vector<bool>;
using OpListInt = std::vector<int64_t>;
using OpListFloat = std::vector<float>;
using OpListString = std::vector<std::string>;
using OpListType = std::vector<DataType>;
using OpListListInt = std::vector<std::vector<int64_t>>;
} // namespace ge

namespace simhost {
struct GraphPrototype;

class PrototypeWriter {
public:
    enum Count { kOne, kOptional, kList };

    explicit PrototypeWriter(const char* opType);
    PrototypeWriter& Input(const char* name, Count count, const char* types);
    PrototypeWriter& Output(const char* name, Count count, const char* types);
    PrototypeWriter& Attr(const char* name, const char* type);
    // These are for the last attr.
    PrototypeWriter& Default(bool value);
    PrototypeWriter& Default(int64_t value);
    PrototypeWriter& Default(float value);
    PrototypeWriter& Default(const std::string& value);
    PrototypeWriter& Default(const std::vector<int64_t>& values);
    PrototypeWriter& Default(const std::vector<float>& values);
    template <typename OfNoOpDef>
    PrototypeWriter& Default(const OfNoOpDef&)
    {
        return *this;
    }
    PrototypeWriter& Nothing()
    {
        return *this;
    }

private:
    GraphPrototype* prototype_;
};
} // namespace simhost

#define REG_OP(opType) [[maybe_unused]] static const auto simPrototypeOf##opType = ::simhost::PrototypeWriter(#opType)
#define INPUT(name, types) Input(#name, ::simhost::PrototypeWriter::kOne, #types)
#define OPTIONAL_INPUT(name, types) Input(#name, ::simhost::PrototypeWriter::kOptional, #types)
#define DYNAMIC_INPUT(name, types) Input(#name, ::simhost::PrototypeWriter::kList, #types)
#define OUTPUT(name, types) Output(#name, ::simhost::PrototypeWriter::kOne, #types)
#define DYNAMIC_OUTPUT(name, types) Output(#name, ::simhost::PrototypeWriter::kList, #types)
#define REQUIRED_ATTR(name, Type) Attr(#name, #Type)
#define ATTR(name, Type, ...) Attr(#name, #Type).Default(::ge::Op##Type(__VA_ARGS__))
#define DATATYPE(name, types) Nothing()
#define OP_END_FACTORY_REG(opType) Nothing();
