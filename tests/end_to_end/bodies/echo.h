using namespace AscendC;

template <HardEvent kind>
__aicore__ inline void Await(TPipe& pipe)
{
    const auto event = pipe.FetchEventID(kind);
    SetFlag<kind>(event);
    WaitFlag<kind>(event);
}

// The last core writes, and the first passes it on.
template <typename T>
__aicore__ inline void Compute(const Call& call, TPipe& pipe, GlobalTensor<T>, GlobalTensor<T>,
                               GlobalTensor<float> alpha, GlobalTensor<float> told, GM_ADDR workspace)
{
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, 32);
    const LocalTensor<float> items = buffer.Get<float>();
    GlobalTensor<float> shared;
    shared.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(workspace));
    if (GetBlockIdx() == GetBlockNum() - 1) {
        items.SetValue(0, static_cast<float>(call.commonDimsSize));
        items.SetValue(1, static_cast<float>(call.xSize));
        items.SetValue(2, call.hasBias ? 1.0f : 0.0f);
        items.SetValue(3, alpha.GetValue(0));
        items.SetValue(4, call.gain);
        items.SetValue(5, static_cast<float>(call.mode));
        items.SetValue(6, static_cast<float>(call.steps[call.stepsLength - 1]));
        items.SetValue(7, static_cast<float>(call.width));
        Await<HardEvent::S_MTE3>(pipe);
        DataCopy(shared, items, 8);
    }
    SyncAll();
    if (GetBlockIdx() == 0) {
        DataCopy(items, shared, 8);
        Await<HardEvent::MTE2_MTE3>(pipe);
        DataCopy(told, items, 8);
    }
}
