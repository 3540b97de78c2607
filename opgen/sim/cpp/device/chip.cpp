#include "chip.h"

#include <map>
#include <sstream>

#include "device.h"
#include "fault.h"

namespace opgen::device {

Chip chip;

namespace {

#define OPGEN_NAME(name) #name,
constexpr const char* kOpNames[] = {OPGEN_INSTRUCTIONS(OPGEN_NAME)};
#undef OPGEN_NAME

constexpr const char* kModeNames[] = {"NONE", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD"};

struct TypeFacts {
    Type type;
    const char* name;
    int64_t bytes;
};

constexpr TypeFacts kTypeFacts[] = {
    {Type::kFloat32, "float32", 4},
    {Type::kFloat16, "float16", 2},
    {Type::kUint8, "uint8", 1},
    {Type::kBfloat16, "bfloat16", 2},
    {Type::kInt32, "int32", 4},
    {Type::kUint16, "uint16", 2},
    {Type::kInt8, "int8", 1},
    {Type::kInt16, "int16", 2},
    {Type::kUint32, "uint32", 4},
    {Type::kInt64, "int64", 8},
    {Type::kUint64, "uint64", 8},
    {Type::kFloat64, "float64", 8},
    {Type::kBool, "bool", 1},
    {Type::kInt4, "int4", 1},
    {Type::kFloat8E5M2, "float8_e5m2", 1},
    {Type::kFloat8E4M3, "float8_e4m3fn", 1},
    {Type::kFloat8E8M0, "float8_e8m0fnu", 1},
};

const TypeFacts& FactsOf(Type type)
{
    const TypeFacts* facts = kTypeFacts;
    while (facts->type != type) {
        ++facts;
    }
    return *facts;
}

size_t CodeOfType(const std::string& name)
{
    for (const TypeFacts& facts : kTypeFacts) {
        if (name == facts.name) {
            return static_cast<size_t>(facts.type);
        }
    }
    throw std::invalid_argument("the simulator has no dtype " + name);
}

template <size_t size>
size_t IndexOfName(const char* const (&names)[size], const std::string& name)
{
    for (size_t index = 0; index < size; ++index) {
        if (name == names[index]) {
            return index;
        }
    }
    throw std::invalid_argument("the simulator does not know " + name);
}

void RequireModelled(Type type)
{
    if (type == Type::kInt4) {
        Fail("unsupported", "the simulator does not model int4b_t");
    }
}

} // namespace

void SelectChip(const std::string& description)
{
    chip = Chip();
    std::map<std::string, int64_t> numbers;
    std::istringstream lines(description);
    for (std::string line; std::getline(lines, line);) {
        std::istringstream words(line);
        std::string key;
        std::string word;
        words >> key >> word;
        if (key == "name") {
            chip.name = word;
        } else if (key == "instruction") {
            uint64_t& types = chip.instructionTypes[IndexOfName(kOpNames, word)];
            while (words >> word) {
                types |= uint64_t{1} << CodeOfType(word);
            }
        } else if (key == "cast") {
            std::string target;
            words >> target;
            uint8_t& modes = chip.castModes[CodeOfType(word)][CodeOfType(target)];
            while (words >> word) {
                modes |= 1U << IndexOfName(kModeNames, word);
            }
        } else {
            numbers[key] = std::stoll(word);
        }
    }
    if (numbers.at("ub_physical") > kMaxUbBytes) {
        throw std::invalid_argument("the UB of " + chip.name + " is larger than the simulator's");
    }
    chip.vectorCores = numbers.at("vector_cores");
    chip.ubReported = numbers.at("ub_reported");
    chip.ubPhysical = numbers.at("ub_physical");
    chip.ubSafe = numbers.at("ub_safe");
    chip.systemWorkspace = numbers.at("system_workspace");
    chip.eventIds = numbers.at("event_ids");
    chip.hasCopyPad = numbers.at("has_copy_pad");
    chip.hasHardwareSync = numbers.at("has_hardware_sync");
    chip.saturates = numbers.at("saturates");
    chip.flushesSubnormals = numbers.at("flushes_subnormals");
    chip.inexactDivision = numbers.at("inexact_division");
    chip.fusesMultiplyAdd = numbers.at("fuses_multiply_add");
    chip.nanIsUnequal = numbers.at("nan_is_unequal");
    chip.reducesOnScalarPipe = numbers.at("reduces_on_scalar_pipe");
    chip.registerBased = numbers.at("register_based");
}

const char* NameOf(Op op)
{
    return kOpNames[static_cast<size_t>(op)];
}

const char* NameOf(Type type)
{
    return FactsOf(type).name;
}

const char* NameOf(Pipe pipe)
{
    constexpr const char* kNames[] = {"S", "V", "M", "MTE1", "MTE2", "MTE3", "ALL"};
    return kNames[pipe];
}

int64_t SizeOf(Type type)
{
    return FactsOf(type).bytes;
}

void RequireInstruction(Op op, Type type)
{
    RequireModelled(type);
    const uint64_t types = chip.instructionTypes[static_cast<size_t>(op)];
    if (types == 0) {
        Fail("unsupported", "%s lacks this instruction", chip.name.c_str());
    }
    if ((types >> static_cast<size_t>(type) & 1U) == 0) {
        Fail("unsupported", "%s lacks this instruction for %s", chip.name.c_str(), NameOf(type));
    }
}

void RequireCast(Type source, Type target, RoundMode mode)
{
    RequireModelled(source);
    RequireModelled(target);
    const uint8_t modes = chip.castModes[static_cast<size_t>(source)][static_cast<size_t>(target)];
    if (modes == 0) {
        Fail("unsupported", "%s cannot cast %s to %s", chip.name.c_str(), NameOf(source), NameOf(target));
    }
    if ((modes >> static_cast<size_t>(mode) & 1U) == 0) {
        Fail("unsupported", "%s cannot cast %s to %s with CAST_%s", chip.name.c_str(), NameOf(source), NameOf(target),
             kModeNames[static_cast<size_t>(mode)]);
    }
}

} // namespace opgen::device
