template <typename T>
__aicore__ inline void Compute(const Call& call, TPipe& pipe, GlobalTensor<T> key, GlobalTensor<T>,
                               GlobalTensor<int32_t> slots, GlobalTensor<T> cache)
{
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> queue;
    pipe.InitBuffer(queue, 2, 32768);
    const DataCopyExtParams oneRow{1, static_cast<uint32_t>(call.dimD * sizeof(T)), 0, 0, 0};
    for (int64_t token = GetBlockIdx(); token < call.dimM; token += GetBlockNum()) {
        const int64_t slot = slots.GetValue(token);
        if (slot < 0 || slot >= call.dimP) {
            continue;
        }
        LocalTensor<T> row = queue.template AllocTensor<T>();
        DataCopyPad(row, key[token * call.dimD], oneRow, DataCopyPadExtParams<T>{false, 0, 0, 0});
        queue.EnQue(row);
        row = queue.template DeQue<T>();
        DataCopyPad(cache[slot * call.dimD], row, oneRow);
        queue.FreeTensor(row);
    }
}
