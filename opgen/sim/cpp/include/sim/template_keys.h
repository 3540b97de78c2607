// Template tiling keys. Tiling encodes the template arguments of a kernel into a key, and the build makes one
// instance of the kernel for each combination that ASCENDC_TPL_SEL allows.
#pragma once

#include <stdint.h>

#include <initializer_list>

#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8
#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2
#define ASCENDC_TPL_INPUT(index) (::simkeys::kOfInput + (index))
#define ASCENDC_TPL_OUTPUT(index) (::simkeys::kOfOutput + (index))

#define ASCENDC_TPL_UINT_DECL(name, bits, ...) ::simkeys::Parameter(bits, true, {__VA_ARGS__})
#define ASCENDC_TPL_BOOL_DECL(name, ...) ::simkeys::Parameter(1, false, {__VA_ARGS__})
#define ASCENDC_TPL_DTYPE_DECL(name, ...) ::simkeys::Parameter(8, false, {__VA_ARGS__})
#define ASCENDC_TPL_DATATYPE_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_FORMAT_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_UINT_SEL(name, ...) ASCENDC_TPL_UINT_DECL(name, 0, __VA_ARGS__)
#define ASCENDC_TPL_BOOL_SEL ASCENDC_TPL_BOOL_DECL
#define ASCENDC_TPL_DTYPE_SEL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_DATATYPE_SEL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_FORMAT_SEL ASCENDC_TPL_DTYPE_DECL
// These stand among the parameters of a selection, and choose no template argument.
#define ASCENDC_TPL_KERNEL_TYPE_SEL(...) ::simkeys::Parameter()
#define ASCENDC_TPL_TILING_STRUCT_SEL(...) ::simkeys::Parameter()
#define ASCENDC_TPL_DETERMINISTIC_SEL(...) ::simkeys::Parameter()

#define ASCENDC_TPL_ARGS_DECL(opType, ...) static constexpr ::simkeys::Parameters simDeclaredKeys({__VA_ARGS__})
#define ASCENDC_TPL_ARGS_SEL(...) ::simkeys::Parameters({__VA_ARGS__})
#ifdef __CCE_AICORE__
#define ASCENDC_TPL_SEL(...) static constexpr ::simkeys::Parameters simSelectedKeys[] = {__VA_ARGS__}
#else
#define ASCENDC_TPL_SEL(...) static_assert(true) // host code never reads the selection
#endif
#define GET_TPL_TILING_KEY(...) simDeclaredKeys.Encode({__VA_ARGS__})
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))

constexpr uint64_t INVALID_TILING_KEY = UINT64_MAX;

enum C_DataType {
    C_DT_FLOAT = 0,
    C_DT_FLOAT16 = 1,
    C_DT_INT8 = 2,
    C_DT_INT32 = 3,
    C_DT_UINT8 = 4,
    C_DT_INT16 = 6,
    C_DT_UINT16 = 7,
    C_DT_UINT32 = 8,
    C_DT_INT64 = 9,
    C_DT_UINT64 = 10,
    C_DT_DOUBLE = 11,
    C_DT_BOOL = 12,
    C_DT_BF16 = 27,
};

namespace simkeys {
constexpr uint64_t kOfInput = 1ULL << 40;
constexpr uint64_t kOfOutput = 1ULL << 41;

// Takes an integer of any type, without the complaint that braces make about narrowing.
struct Number {
    template <typename T>
    constexpr Number(T number) : value(static_cast<uint64_t>(number))
    {
    }
    uint64_t value;
};

struct Parameter {
    constexpr Parameter() = default;
    // An unsigned parameter's numbers start with their form: a list, or a count of ranges and then a list.
    constexpr Parameter(unsigned width, bool isUnsigned, std::initializer_list<Number> numbers)
        : bits(width), isIndexed(isUnsigned)
    {
        const Number* next = numbers.begin();
        if (isUnsigned && (next++)->value != ASCENDC_TPL_UI_LIST) {
            for (uint64_t ranges = (next++)->value; ranges > 0; --ranges, next += 2) {
                for (uint64_t value = next[0].value; value <= next[1].value; ++value) {
                    values[count++] = value;
                }
            }
        }
        for (; next != numbers.end(); ++next) {
            (next->value >= kOfInput ? tensor : values[count++]) = next->value;
        }
    }

    unsigned bits = 0;
    bool isIndexed = false; // a key holds the place of its value, not the value
    uint64_t tensor = 0;    // whose dtype it must equal
    unsigned count = 0;
    uint64_t values[256] = {};
};

struct Parameters {
    constexpr explicit Parameters(std::initializer_list<Parameter> parameters)
    {
        for (const Parameter& parameter : parameters) {
            if (parameter.count > 0) {
                items[count++] = parameter;
            }
        }
    }

    constexpr uint64_t Encode(std::initializer_list<Number> arguments) const
    {
        uint64_t key = 0;
        unsigned shift = 0;
        for (unsigned index = 0; index < count && index < arguments.size(); shift += items[index++].bits) {
            const uint64_t value = arguments.begin()[index].value;
            unsigned place = 0;
            while (place < items[index].count && items[index].values[place] != value) {
                ++place;
            }
            if (items[index].isIndexed && place == items[index].count) {
                return INVALID_TILING_KEY;
            }
            key |= (items[index].isIndexed ? place : value) << shift;
        }
        return key;
    }

    constexpr unsigned Combinations() const
    {
        unsigned product = 1;
        for (unsigned index = 0; index < count; ++index) {
            product *= items[index].count;
        }
        return product;
    }

    unsigned count = 0;
    Parameter items[12] = {};
};

template <unsigned size>
constexpr unsigned CountInstances(const Parameters (&selected)[size])
{
    unsigned total = 0;
    for (const Parameters& selection : selected) {
        total += selection.Combinations();
    }
    return total;
}

// One template argument of one instance.
constexpr uint64_t Argument(const Parameters* selection, unsigned instance, unsigned position)
{
    for (; instance >= selection->Combinations(); ++selection) {
        instance -= selection->Combinations();
    }
    for (unsigned index = 0; index < position; ++index) {
        instance /= selection->items[index].count;
    }
    return selection->items[position].values[instance % selection->items[position].count];
}

// Whether an instance agrees with the dtypes of the tensors that its parameters are tied to.
constexpr bool Fits(const Parameters& declared, const Parameters* selected, unsigned instance,
                    std::initializer_list<Number> inputs, std::initializer_list<Number> outputs)
{
    for (unsigned position = 0; position < declared.count; ++position) {
        const uint64_t tensor = declared.items[position].tensor;
        const Number* types = (tensor >= kOfOutput ? outputs : inputs).begin();
        if (tensor != 0 && types[tensor % kOfInput].value != Argument(selected, instance, position)) {
            return false;
        }
    }
    return true;
}
} // namespace simkeys
