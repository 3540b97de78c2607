// The index map, the axes that several views share, and the split of tiles among cores.
#include <vector>

#include "expect.h"
#include "op_kernel/opgen_core_split.h"
#include "op_kernel/opgen_space.h"

using namespace opgen;
using Offsets = std::vector<int64_t>;

constexpr int64_t END = INT64_MAX;

// Of each element of the first piece, in order.
static Offsets OffsetsOf(const View& view)
{
    Offsets offsets(view.HasElements() ? 1 : 0, view.offset);
    for (uint32_t at = 0; at < view.factors.count; ++at) {
        Offsets longer;
        for (const int64_t outer : offsets) {
            for (int64_t index = 0; index < view.factors[at].size; ++index) {
                longer.push_back(outer + index * view.factors[at].stride);
            }
        }
        offsets = longer;
    }
    return offsets;
}

static void TestSteps()
{
    EXPECT(OffsetsOf(View(Shape())) == Offsets{0});
    EXPECT(OffsetsOf(View(Shape{2, 3}).Transpose({-1, 0})) == Offsets{0, 3, 1, 4, 2, 5});
    EXPECT(OffsetsOf(View(Shape{1, 2, 1}).Broadcast({2, 2})) == Offsets{0, 0, 1, 1});
    EXPECT(OffsetsOf(View(Shape{2}).Broadcast({2, 2})) == Offsets{0, 1, 0, 1});
    EXPECT(OffsetsOf(View(Shape{2, 5}).Slice(1, -2, -END, -2)) == Offsets{3, 1, 8, 6});
    EXPECT(OffsetsOf(View(Shape{2, 5}).Slice({1, 0}, {1, END}, {3, -END}, {1, -1})) == Offsets{6, 7, 1, 2});
    EXPECT(OffsetsOf(View(Shape{2, 5}).Slice(1, 4, -END, INT64_MIN)) == Offsets{4, 9});
    EXPECT(OffsetsOf(View(Shape{2, 6}).Piece(-1, 3, 1)) == Offsets{2, 3, 8, 9});
    EXPECT(View(Shape{4, 6}).Slice(0, END, -END, -1).Stride(0) == -6 && View(Shape{4, 1}).Stride(1) == 0);
    EXPECT(View(Shape{1 << 20, 1 << 20}).Slice(0, -1, END, 1).offset == ((int64_t{1} << 20) - 1) << 20);

    const View empty = View(Shape{3, 4}).Slice(0, 2, 1, 1).Reshape({2, 0, 7}).Pieces(0, 2).Transpose({2, 1, 0});
    EXPECT(empty.isValid && !empty.HasElements() && empty.shape == Shape{7, 0, 1});
}

static void TestBadSteps()
{
    const View view(Shape{4, 6});
    EXPECT(!View(Shape{2, -1}).isValid && !View(Shape(opcall::kMaxViewRank + 1, 1)).isValid);
    EXPECT(!View(view).Reshape({5, 5}).isValid && !View(view).Reshape({-4, -6}).isValid);
    EXPECT(!View(view).Broadcast({8, 6}).isValid && !View(view).Broadcast(Shape{6}).isValid);
    EXPECT(!View(view).Transpose({0, 0}).isValid && !View(view).Transpose(Shape{0}).isValid);
    EXPECT(!View(view).Slice(2, 0, 1, 1).isValid && !View(view).Slice(0, 0, 1, 0).isValid);
    EXPECT(!View(view).Piece(1, 4, 0).isValid && !View(view).Piece(1, 0, 0).isValid &&
           !View(view).Piece(1, 2, 2).isValid);
    EXPECT(!View(view).Pieces(1, 4).isValid && !View(view).Pieces(0, 2).Pieces(1, 2).isValid);
    EXPECT(!View(view).Transpose({1, 0}).Reshape({4, 6}).isValid);
    EXPECT(!View(view).Slice(2, 0, 1, 1).Reshape(Shape{24}).Broadcast({2, 24}).Join(0).Pieces(0, 2).isValid);
}

// Every slice of an axis of several factors is either right or refused, and those that keep to the factors are right.
static void TestSlicesOfMergedAxes()
{
    const View merged = View(Shape{4, 3, 2}).Transpose({2, 1, 0}).Reshape(Shape{24});
    const Offsets all = OffsetsOf(merged);
    for (int64_t start = -1; start <= 24; ++start) {
        for (int64_t stop = -25; stop <= 24; ++stop) {
            for (const int64_t step : {-12, -4, -3, -1, 1, 2, 4, 12}) {
                const View sliced = View(merged).Slice(0, start, stop, step);
                EXPECT(!sliced.isValid || OffsetsOf(sliced) == opcall::Part(all, start, stop, step));
            }
        }
    }
    EXPECT(View(merged).Slice(0, END, -END, -1).isValid && View(merged).Slice(0, 5, END, 12).isValid);
    EXPECT(View(merged).Piece(0, 6, 4).isValid && !View(merged).Slice(0, 1, 6, 1).isValid);
}

static void TestPieces()
{
    const View halves = View(Shape{2, 4}).Pieces(1, 2).Transpose({1, 0}).Broadcast({1, 2, 2});
    EXPECT(halves.pieces == 2 && halves.pieceStride == 2 && OffsetsOf(halves) == Offsets{0, 4, 1, 5});
    const View interleaved = View(Shape{6}).Reshape({3, 2}).Pieces(-1, 2).Reshape(Shape{3});
    EXPECT(interleaved.pieces == 2 && interleaved.pieceStride == 1 && OffsetsOf(interleaved) == Offsets{0, 2, 4});
    EXPECT(View(Shape{6}).Slice(0, END, -END, -1).Pieces(0, 3).pieceStride == -2);
    EXPECT(View(Shape{2, 4}).Pieces(1, 2).Join(1).factors.count == 2);

    const int64_t second = MEMBER_STRIDE;
    const View joined = View(Shape{2, 1}, 2).Join(1);
    EXPECT(joined.pieces == 1 && joined.shape == Shape{2, 2} && OffsetsOf(joined) == Offsets{0, second, 1, second + 1});
}

static void TestAxes()
{
    const Space space({2, 6, 1, 5}, Shape{1});
    EXPECT(space.RowCount() == 10 && space.RowLength() == 6 && space.KeepsLastAxis());
    Strides strides[3];
    Axes axes(strides);
    EXPECT(axes.Add(space, View(Shape{2, 6, 1, 5})));
    EXPECT(axes.Add(space, View(Shape{3, 2}).Transpose({1, 0}).Reshape({6, 1, 1})));
    Axes clashing = axes;
    EXPECT(!clashing.Add(space, View(Shape{2, 3}).Transpose({1, 0}).Reshape({6, 1, 1})));
    axes.Arrange(space);
    EXPECT(axes.kept == 2 && Offsets(axes.sizes, axes.sizes + axes.count) == Offsets{2, 5, 2, 3});
    EXPECT(Offsets(strides[0].along, strides[0].along + 4) == Offsets{30, 1, 15, 5});
    EXPECT(Offsets(strides[1].along, strides[1].along + 4) == Offsets{0, 0, 1, 2});

    EXPECT(!Space({4, 3}, Shape{2}).IsValid() && !Space(Shape{opcall::kConflict}).IsValid());
}

static void TestCoreSplit()
{
    for (const CoreSplit how : {CoreSplit::BIG_SMALL, CoreSplit::EVEN}) {
        for (uint64_t tiles = 0; tiles < 40; ++tiles) {
            for (uint64_t most = 1; most < 12; ++most) {
                const CoreSplitTiling split = SplitTiles(tiles, most, how);
                EXPECT(split.cores <= most && FirstTile(split, 0) == 0 && FirstTile(split, most) == tiles);
                for (uint64_t core = 0; core <= most; ++core) {
                    const uint64_t share = FirstTile(split, core + 1) - FirstTile(split, core);
                    EXPECT((share > 0) == (core < split.cores) && share <= CeilDiv(tiles, most));
                }
            }
        }
    }
    EXPECT(FirstTile(SplitTiles(10, 4), 3) == 8 && FirstTile(SplitTiles(10, 4, CoreSplit::EVEN), 3) == 9);
    EXPECT(FirstTile(SplitTiles(uint64_t{3} << 40, 48), 47) == uint64_t{47} << 36);
}

int main()
{
    TestSteps();
    TestBadSteps();
    TestSlicesOfMergedAxes();
    TestPieces();
    TestAxes();
    TestCoreSplit();
    return Failures();
}
