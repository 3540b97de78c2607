// Shapes, lists of them, and what is known of them in a graph.
#include "expect.h"
#include "op_host/graph_dims.h"
#include "op_host/host_lists.h"

using opcall::Shape;
using opgraph::Dim;
using opgraph::Dims;

static void TestShapes()
{
    using namespace opcall;
    const Shape shape{2, 3, 5};
    EXPECT(Item(shape, 0) == 2 && Item(shape, -1) == 5 && Item(shape, -3) == 2);
    EXPECT(Item(shape, 3) == 0 && Item(shape, -4) == 0 && Item(shape, INT64_MIN) == 0);
    EXPECT(ElementCount(shape) == 30 && ElementCount(Shape()) == 1);
    EXPECT(ElementCount(Shape{INT64_MAX, INT64_MAX, 0}) == 0);
    EXPECT(Trim(shape, 1, 1) == Shape{3} && Trim(shape, 2, 2).empty());
    EXPECT(Concatenate(shape, Shape(), Shape{7}) == Shape{2, 3, 5, 7});
    EXPECT(Broadcast(Shape{4, 1, 5}, Shape{3, 1}, Shape()) == Shape{4, 3, 5});
    EXPECT(Broadcast(Shape{0}, Shape{1}) == Shape{0} && !IsShape(Broadcast(Shape{0}, Shape{2})));
    EXPECT(!IsShape(Broadcast(Broadcast(Shape{2}, Shape{3}), Shape{1})));
    EXPECT(IsShape(Shape{kUnknownDim, 4}) && AnyNegative(Shape{kUnknownDim, 4}) && !AnyNegative(Shape{0}));
}

static void TestLists()
{
    using namespace opcall;
    EXPECT(ElementCount(Shapes{Shape{2, 3}, Shape(), Shape{0}}) == 7);
    EXPECT(AnyNegative(Shapes{Shape{2}, Shape{kUnknownDim}}));
    EXPECT(!IsListLength(0) && IsListLength(1) && IsListLength(kMostMembers) && !IsListLength(kMostMembers + 1));
    EXPECT(MembersAmong(7, 1, 2) == 3 && MembersAmong(1, 2, 2) == 0);
    EXPECT(BundledBytes(1) == BundledBytes(16) && BundledBytes(17) == BundledBytes(0) + 32);
}

// Whether what is stated of a dim is true, where the first unknown is `n` and the second `m`.
static bool Allows(const Dim& dim, int64_t value, int64_t n, int64_t m)
{
    const int64_t stated = dim.factor * ((dim.symbols & 1) != 0 ? n : 1) * ((dim.symbols & 2) != 0 ? m : 1);
    return (dim.isOpaque || stated == value) && (dim.most == opgraph::kUnbounded || (0 <= value && value <= dim.most));
}

static void TestArithmeticHoldsForEveryCall()
{
    using namespace opgraph;
    const Dims unknown = Symbols().Of(Shape{0, -1}, Shape{6, -1});
    const Dim first = unknown.items[0];
    const Dim second = unknown.items[1];
    const Dim dims[] = {0, 1, 4, -3, first, second, Multiply(first, 2), Multiply(first, second)};
    for (int64_t n = 0; n <= 6; ++n) {
        for (int64_t m = 0; m <= 6; ++m) {
            const int64_t values[] = {0, 1, 4, -3, n, m, 2 * n, n * m};
            for (size_t i = 0; i < 8; ++i) {
                for (size_t j = 0; j < 8; ++j) {
                    const int64_t a = values[i];
                    const int64_t b = values[j];
                    EXPECT(Allows(Add(dims[i], dims[j]), a + b, n, m));
                    EXPECT(Allows(Multiply(dims[i], dims[j]), a * b, n, m));
                    EXPECT(Allows(OneOf(dims[i], dims[j]), a, n, m) && Allows(OneOf(dims[i], dims[j]), b, n, m));
                    EXPECT(b == 0 || Allows(FloorDivide(dims[i], dims[j]), (a - (a % b + b) % b) / b, n, m));
                    EXPECT(a != b || Allows(Merged(dims[i], dims[j]), a, n, m));
                }
            }
        }
    }
    // And it keeps what can be known.
    EXPECT(Quotient(Multiply(first, 8), first).Is(8) && Add(first, first).most == 12);
    EXPECT(!Add(INT64_MAX, 1).IsKnown() && !Multiply(INT64_MAX, 2).IsKnown() && !FloorDivide(INT64_MIN, -1).IsKnown());
}

static void TestUnknownShapes()
{
    using namespace opgraph;
    Symbols symbols;
    const Dims rows = symbols.Of(Shape{-1, 1}, Shape{-1, 1});
    const Dims noRank = symbols.Of(Shape{-2}, Shape{-2});
    EXPECT(Broadcast({rows, Shape{5}}).Value() == Shape{-1, 5});
    EXPECT(Broadcast({rows, Shape{3, 5}}).Value() == Shape{3, 5});
    EXPECT(Broadcast({rows, noRank}).Value() == Shape{-2});
    EXPECT(Broadcast({Shape{2}, noRank, Shape{3}}).isInvalid);
    EXPECT(Merged(noRank, rows).Value() == Shape{-1, 1} && Merged(rows, Dims(Shape{4, 2})).isInvalid);
    EXPECT(Choice(Dim(), Dims(Shape{2, 3}), Dims(Shape{2, 4})).Value() == Shape{2, -1});
    // There are 64 symbols, and dims beyond those equal nothing.
    const Dims many = Symbols().Of(Shape(66, -1), Shape(66, -1));
    EXPECT(many.items[63].Is(many.items[63]) && !many.items[64].Is(many.items[65]));
}

int main()
{
    TestShapes();
    TestLists();
    TestArithmeticHoldsForEveryCall();
    TestUnknownShapes();
    return Failures();
}
