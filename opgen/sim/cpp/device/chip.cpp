#include "chip.h"

#include <sstream>

#include "core.h"

namespace opgen::device {
namespace {

struct TypeFacts {
    Type type;
    const char* name;
    int64_t size;
};

constexpr TypeFacts kTypes[] = {
    {Type::kFloat32, "float32", 4},
    {Type::kFloat16, "float16", 2},
    {Type::kUint8, "uint8", 1},
    {Type::kBfloat16, "bfloat16", 2},
    {Type::kInt8, "int8", 1},
    {Type::kInt32, "int32", 4},
    {Type::kInt16, "int16", 2},
    {Type::kUint16, "uint16", 2},
    {Type::kUint32, "uint32", 4},
    {Type::kInt64, "int64", 8},
    {Type::kUint64, "uint64", 8},
    {Type::kFloat64, "float64", 8},
    {Type::kBool, "bool", 1},
    {Type::kFloat8E5M2, "float8_e5m2", 1},
    {Type::kFloat8E4M3, "float8_e4m3fn", 1},
    {Type::kFloat8E8M0, "float8_e8m0fnu", 1},
};
#define OPGEN_NAME(name) #name,
constexpr const char* kOpNames[] = {OPGEN_INSTRUCTIONS(OPGEN_NAME)};
#undef OPGEN_NAME
constexpr const char* kModeNames[] = {"NONE", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD"};

const TypeFacts& FactsOf(Type type)
{
    const TypeFacts* facts = kTypes;
    while (facts->type != type) {
        ++facts;
    }
    return *facts;
}

Type TypeNamed(const std::string& name)
{
    for (const TypeFacts& facts : kTypes) {
        if (name == facts.name) {
            return facts.type;
        }
    }
    throw std::invalid_argument("the simulator has no dtype called " + name);
}

template <typename Enum, size_t size>
Enum Named(const char* const (&names)[size], const std::string& name)
{
    for (size_t index = 0; index < size; ++index) {
        if (name == names[index]) {
            return static_cast<Enum>(index);
        }
    }
    throw std::invalid_argument("the simulator has nothing called " + name);
}

} // namespace

Chip chip;

void SelectChip(const std::string& description)
{
    chip = Chip();
    const std::map<std::string, int64_t*> numbers = {
        {"vector_cores", &chip.vectorCores},         {"ub_physical", &chip.ubPhysical},
        {"ub_reported", &chip.ubReported},           {"ub_safe", &chip.ubSafe},
        {"system_workspace", &chip.systemWorkspace}, {"event_ids", &chip.eventIds},
    };
    const std::map<std::string, bool*> flags = {
        {"has_copy_pad", &chip.hasCopyPad},
        {"has_hardware_sync", &chip.hasHardwareSync},
        {"saturates", &chip.saturates},
        {"flushes_subnormals", &chip.flushesSubnormals},
        {"inexact_division", &chip.inexactDivision},
        {"fuses_multiply_add", &chip.fusesMultiplyAdd},
        {"nan_is_unequal", &chip.nanIsUnequal},
        {"register_based", &chip.registerBased},
    };
    std::istringstream lines(description);
    for (std::string line; std::getline(lines, line);) {
        std::istringstream words(line);
        std::string fact;
        std::string word;
        words >> fact >> word;
        if (fact == "name") {
            chip.name = word;
        } else if (fact == "instruction") {
            uint64_t& types = chip.types[Named<size_t>(kOpNames, word)];
            while (words >> word) {
                types |= uint64_t{1} << static_cast<int>(TypeNamed(word));
            }
        } else if (fact == "cast") {
            const Type source = TypeNamed(word);
            words >> word;
            std::set<RoundMode>& modes = chip.casts[{source, TypeNamed(word)}];
            while (words >> word) {
                modes.insert(Named<RoundMode>(kModeNames, word));
            }
        } else if (numbers.count(fact) != 0) {
            *numbers.at(fact) = std::stoll(word);
        } else {
            *flags.at(fact) = word == "1";
        }
    }
}

int64_t SizeOf(Type type)
{
    return FactsOf(type).size;
}

const char* NameOf(Type type)
{
    return FactsOf(type).name;
}

const char* NameOf(Op op)
{
    return kOpNames[static_cast<size_t>(op)];
}

const char* NameOf(RoundMode mode)
{
    return kModeNames[static_cast<size_t>(mode)];
}

const char* NameOf(Pipe pipe)
{
    return pipe == kScalarPipe ? "S" : pipe == kVectorPipe ? "V" : pipe == kLoadPipe ? "MTE2" : "MTE3";
}

void RequireType(Op op, Type type, Site site)
{
    if ((chip.types[static_cast<size_t>(op)] >> static_cast<int>(type) & 1) == 0) {
        Fail("unsupported", site, chip.name, " has no ", NameOf(op), " for ", NameOf(type));
    }
}

void RequireCast(Type source, Type target, RoundMode mode, Site site)
{
    const auto modes = chip.casts.find({source, target});
    if (modes == chip.casts.end() || modes->second.count(mode) == 0) {
        Fail("unsupported", site, chip.name, " has no Cast from ", NameOf(source), " to ", NameOf(target),
             " with CAST_", NameOf(mode));
    }
}

} // namespace opgen::device
