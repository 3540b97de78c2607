// Makes the copies and instructions of the kernels whose times the vendor has published. It is only ever traced.
#include "kernel_operator.h"
#include "published_tiling_data.h"

using namespace AscendC;

class Patterns {
public:
    __aicore__ Patterns(GM_ADDR x, GM_ADDR y, GM_ADDR z, const PublishedTilingData& tiling) : is_(tiling)
    {
        x_.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(x));
        y_.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(y));
        z_.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(z));
        if (is_.bypassesL2) {
            x_.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
            y_.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
        }
    }

    __aicore__ void Run()
    {
        switch (is_.pattern) {
        case Pattern::READ:
            return Read();
        case Pattern::READ_ALL:
            return ReadAll();
        case Pattern::TO_NZ:
            return ToNz();
        case Pattern::ADD_IN_UB:
            return AddInUb();
        default:
            return Stream();
        }
    }

private:
    static constexpr int64_t kBlockHalves = 16;

    __aicore__ static int64_t Least(int64_t a, int64_t b)
    {
        return a < b ? a : b;
    }

    // Where a core's share of some items starts. The first cores take one more.
    __aicore__ static int64_t ShareBegin(int64_t items, int64_t shares, int64_t share)
    {
        return share * (items / shares) + Least(share, items % shares);
    }

    // Sizes count 16-bit words, so that a float is two columns.
    __aicore__ void Stream()
    {
        const int64_t inputs = is_.pattern == Pattern::GELU ? 1 : 2;
        pipe_.InitBuffer(in_, is_.buffers, inputs * is_.tileColumns * sizeof(half));
        pipe_.InitBuffer(out_, is_.buffers, is_.tileColumns * sizeof(half));
        const int64_t end = ShareBegin(is_.rows, is_.cores, core_ + 1) * is_.columns;
        for (int64_t at = ShareBegin(is_.rows, is_.cores, core_) * is_.columns; at < end; at += is_.tileColumns) {
            const int64_t count = Least(is_.tileColumns, end - at);
            LocalTensor<half> in = in_.AllocTensor<half>();
            for (int64_t input = 0; input < inputs; ++input) {
                DataCopy(in[input * is_.tileColumns], (input == 0 ? x_ : y_)[at], count);
            }
            in_.EnQue(in);
            in = in_.DeQue<half>();
            LocalTensor<half> out = out_.AllocTensor<half>();
            Compute(out, in, count);
            in_.FreeTensor(in);
            out_.EnQue(out);
            out = out_.DeQue<half>();
            DataCopy(z_[at], out, count);
            out_.FreeTensor(out);
        }
    }

    __aicore__ void Compute(const LocalTensor<half>& out, const LocalTensor<half>& in, int64_t count)
    {
        if (is_.pattern == Pattern::ADD) {
            Add(out, in, in[is_.tileColumns], count);
        } else if (is_.pattern == Pattern::SCALAR_ADD) {
            for (int64_t i = 0; i < count; ++i) {
                out.SetValue(i, float(in.GetValue(i)) + float(in.GetValue(is_.tileColumns + i)));
            }
        } else {
            const LocalTensor<float> x = in.ReinterpretCast<float>();
            const LocalTensor<float> y = out.ReinterpretCast<float>();
            Mul(y, x, x, count / 2);
            Mul(y, y, x, count / 2);
            Muls(y, y, 1.0f, count / 2);
            Add(y, x, y, count / 2);
            Muls(y, y, 1.0f, count / 2);
            Exp(y, y, count / 2);
            Adds(y, y, 1.0f, count / 2);
            Div(y, x, y, count / 2);
        }
    }

    __aicore__ void ReadTile(const LocalTensor<half>& tile, int64_t row, int64_t column, int64_t rows)
    {
        const uint32_t bytes = Least(is_.tileColumns, is_.columns - column) * sizeof(half);
        const DataCopyExtParams copy(rows, bytes, is_.columns * sizeof(half) - bytes, 0, 0);
        DataCopyPad(tile, x_[row * is_.columns + column], copy, DataCopyPadExtParams<half>());
    }

    __aicore__ LocalTensor<half> Buffer(int64_t halves)
    {
        pipe_.InitBuffer(plain_, halves * sizeof(half));
        return plain_.Get<half>();
    }

    // Each core reads its rows `a` times over, in `b` bands of columns.
    __aicore__ void Read()
    {
        const LocalTensor<half> tile = Buffer(is_.tileRows * is_.tileColumns);
        const int64_t rows = is_.rows / is_.cores;
        const int64_t band = is_.columns / is_.b;
        for (int64_t pass = 0; pass < is_.a * is_.b; ++pass) {
            for (int64_t row = 0; row < rows; row += is_.tileRows) {
                for (int64_t column = 0; column < band; column += is_.tileColumns) {
                    ReadTile(tile, core_ * rows + row, pass / is_.a * band + column, is_.tileRows);
                }
            }
        }
    }

    // Each core reads every row, starting `a` tiles after the core before it.
    __aicore__ void ReadAll()
    {
        const LocalTensor<half> tile = Buffer(is_.tileRows * is_.tileColumns);
        for (int64_t row = 0; row < is_.rows; row += is_.tileRows) {
            for (int64_t column = 0; column < is_.columns; column += is_.tileColumns) {
                ReadTile(tile, (row + core_ * is_.a * is_.tileRows) % is_.rows, column, is_.tileRows);
            }
        }
    }

    // Turns rows into columns of blocks, which stand `a` blocks apart in UB. `b` cores share a band of rows.
    __aicore__ void ToNz()
    {
        const int64_t blocks = is_.tileColumns / kBlockHalves;
        pipe_.InitBuffer(in_, is_.buffers, is_.tileRows * is_.tileColumns * sizeof(half));
        pipe_.InitBuffer(out_, is_.buffers, is_.a * is_.tileColumns * sizeof(half));
        const int64_t bands = (is_.rows + is_.tileRows - 1) / is_.tileRows;
        const int64_t width = is_.columns / is_.b;
        const int64_t lastBand = ShareBegin(bands, is_.cores / is_.b, core_ / is_.b + 1);
        for (int64_t band = ShareBegin(bands, is_.cores / is_.b, core_ / is_.b); band < lastBand; ++band) {
            const int64_t row = band * is_.tileRows;
            const int64_t rows = Least(is_.tileRows, is_.rows - row);
            for (int64_t column = core_ % is_.b * width, end = column + width; column < end; column += is_.tileColumns) {
                LocalTensor<half> in = in_.AllocTensor<half>();
                ReadTile(in, row, column, rows);
                in_.EnQue(in);
                in = in_.DeQue<half>();
                LocalTensor<half> out = out_.AllocTensor<half>();
                Copy(out, in, is_.tileColumns, rows, CopyRepeatParams(is_.a, 1, 1, blocks));
                in_.FreeTensor(in);
                out_.EnQue(out);
                out = out_.DeQue<half>();
                DataCopy(z_[row * kBlockHalves + column * is_.rows], out,
                         DataCopyParams(blocks, rows, is_.a - rows, is_.rows - rows));
                out_.FreeTensor(out);
            }
        }
    }

    // Adds the floats at byte 0 of UB to those at byte `a`, into byte `b`, once for each row.
    __aicore__ void AddInUb()
    {
        const LocalTensor<float> ub = Buffer(80 * 1024).ReinterpretCast<float>();
        for (int64_t row = 0; row < is_.rows; ++row) {
            Add(ub[is_.b / sizeof(float)], ub, ub[is_.a / sizeof(float)], is_.columns);
        }
    }

    const PublishedTilingData& is_;
    const int64_t core_ = GetBlockIdx();
    GlobalTensor<half> x_, y_, z_;
    TPipe pipe_;
    TQue<TPosition::VECIN, 1> in_;
    TQue<TPosition::VECOUT, 1> out_;
    TBuf<> plain_;
};

extern "C" __global__ __aicore__ void published(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(PublishedTilingData);
    GET_TILING_DATA(data, tiling);
    Patterns(x, y, z, data).Run();
}
