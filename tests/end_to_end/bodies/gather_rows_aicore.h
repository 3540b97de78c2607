using namespace AscendC;

constexpr int64_t TILE = 4096;

template <typename T>
__aicore__ inline void Compute(const Call& call, TPipe& pipe, GlobalTensor<T> table, GlobalTensor<int32_t> rows,
                               GlobalTensor<T> y)
{
    TQue<TPosition::VECIN, 1> loaded;
    TQue<TPosition::VECOUT, 1> scaled;
    pipe.InitBuffer(loaded, 2, TILE * sizeof(T));
    pipe.InitBuffer(scaled, 2, TILE * sizeof(T));
    const T factor = call.negate ? -1.0f : 1.0f;
    for (int64_t row = GetBlockIdx(); row < call.dimN; row += GetBlockNum()) {
        const int64_t source = rows.GetValue(row) * call.dimD;
        for (int64_t done = 0; done < call.dimD; done += TILE) {
            const int32_t count = call.dimD - done < TILE ? call.dimD - done : TILE;
            const DataCopyExtParams extent{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
            LocalTensor<T> in = loaded.AllocTensor<T>();
            DataCopyPad(in, table[source + done], extent, DataCopyPadExtParams<T>{false, 0, 0, 0});
            loaded.EnQue(in);
            in = loaded.DeQue<T>();
            LocalTensor<T> out = scaled.AllocTensor<T>();
            Muls(out, in, factor, count);
            loaded.FreeTensor(in);
            scaled.EnQue(out);
            out = scaled.DeQue<T>();
            DataCopyPad(y[row * call.dimD + done], out, extent);
            scaled.FreeTensor(out);
        }
    }
}
