template <typename B>
__aicore__ inline void Compute(const Call&, TPipe& pipe, GlobalTensor<float>, GlobalTensor<B>, GlobalTensor<int32_t> bytes)
{
    TQue<TPosition::VECOUT, 1> queue;
    pipe.InitBuffer(queue, 1, 32);
    LocalTensor<int32_t> tile = queue.AllocTensor<int32_t>();
    Duplicate(tile, static_cast<int32_t>(sizeof(B)), 8);
    queue.EnQue(tile);
    tile = queue.DeQue<int32_t>();
    DataCopy(bytes, tile, 8);
    queue.FreeTensor(tile);
}
