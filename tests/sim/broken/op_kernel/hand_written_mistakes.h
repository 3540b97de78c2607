// More of Bench::Run: the rules of the calls that only hand-written kernels use.

MISTAKE(DequantisingCastWithoutAScale) {
    if (!wrong) {
        SetDeqScale(half(1.0f));
    }
    Cast(fresh.ReinterpretCast<half>(), a.ReinterpretCast<int32_t>(), RoundMode::CAST_NONE, kShare); // undefined-data
}

MISTAKE(AccumulatorOfUnwrittenData) {
    ReduceSum(b, wrong ? fresh : a, b, kShare);
    GetAccVal(); // undefined-data
}

MISTAKE(CastToInt4) {
    if (wrong) {
        Cast(fresh.ReinterpretCast<int4b_t>(), a.ReinterpretCast<half>(), RoundMode::CAST_RINT, kShare); // unsupported
    }
}

MISTAKE(BfloatPaddingFromAFloat) {
    DataCopyPadExtParams<bfloat16_t>(true, 0, 0, wrong ? 1.0f : 0.0f); // unsupported
}

MISTAKE(KernelTypeWithCubeCores) {
    KERNEL_TASK_TYPE_DEFAULT(wrong ? KERNEL_TYPE_MIX_AIC_1_2 : KERNEL_TYPE_MIX_AIV_1_0); // unsupported
}

MISTAKE(FailedAssertion) {
    ascendc_assert(!wrong, "core %ld", core); // trap
}

MISTAKE(QueueAgainstItsConfig) {
    static constexpr TQueConfig kOneBuffer = {false, false, false, 0, 1};
    TQue<TPosition::VECIN, 1, &kOneBuffer> queue;
    pipe.InitBuffer(queue, wrong ? 2 : 1, 32); // bad-argument
}

MISTAKE(PlacedTensorPastUb) {
    LocalTensor<float>(TPosition::VECCALC, 192 * 1024 - 32, wrong ? 9 : 8); // ub-overflow
}

MISTAKE(PlacedTensorOffABlock) {
    LocalTensor<float>(TPosition::VECCALC, wrong ? 8196 : 8192, 8); // misaligned
}

MISTAKE(PlacedTensorInTheScratchOfSelect) {
    LocalTensor<float>(TPosition::VECCALC, 184 * 1024 - 32, wrong ? 16 : 8);
    Select(fresh, b.ReinterpretCast<uint8_t>(), a, 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, kShare); // ub-overflow
}

MISTAKE(PlacedTensorOverABuffer) {
    Abs(fresh, a, kShare);
    Abs(LocalTensor<float>(TPosition::VECCALC, wrong ? fresh.GetPhyAddr() : 8192, 8), a, 8); // missing-barrier
}

MISTAKE(NoFreeUb) {
    TBuf<> rest;
    pipe.InitBuffer(rest, 192 * 1024 - 7 * kShare * sizeof(float) - (wrong ? 64 : 96));
    PopStackBuffer<float, TPosition::LCM>(fresh); // ub-overflow
}

MISTAKE(InstructionByPointerPastItsBuffer) {
    void (*multiply)(const LocalTensor<float>&, const LocalTensor<float>&, const LocalTensor<float>&, const int32_t&) = Mul;
    PipeBarrier<PIPE_V>(); multiply(fresh, a, b, wrong ? kShare + 1 : kShare); // ub-out-of-bounds
}

MISTAKE(FunctionInPlace) {
    Tanh(wrong ? a : fresh, a, kShare); // overlap
}

MISTAKE(FunctionPastItsBuffer) {
    Silu(fresh, a, wrong ? kShare + 1 : kShare); // ub-out-of-bounds
}

MISTAKE(FunctionBeforeTheLoadEnds) {
    DataCopy(a, x, kShare);
    OrderUnlessWrong<HardEvent::MTE2_V>();
    Sigmoid(fresh, a, kShare); // missing-event
}

MISTAKE(FunctionOfUnwrittenData) {
    Erf(b, wrong ? fresh : a, kShare);
    PipeBarrier<PIPE_ALL>();
    DataCopy(y, b, kShare); // undefined-data
}

MISTAKE(FunctionThatEndsWithoutABarrier) {
    wrong ? Log10(fresh, a, kShare) : Sigmoid(fresh, a, kShare);
    Abs(b, fresh, kShare); // missing-barrier
}

MISTAKE(ScratchOverTheSource) {
    Sigmoid(fresh, a, (wrong ? a : b).ReinterpretCast<uint8_t>(), kShare); // overlap
}

MISTAKE(ScratchTooSmall) {
    Sigmoid(fresh, a, b[wrong ? 72 : 64].ReinterpretCast<uint8_t>(), kShare); // ub-out-of-bounds
}

MISTAKE(TooLittleFreeUbForScratch) {
    TBuf<> rest;
    pipe.InitBuffer(rest, 192 * 1024 - 7 * kShare * sizeof(float) - 64 - (wrong ? 736 : 768));
    Erf(fresh, a, kShare); // ub-overflow
}

MISTAKE(ReadOfScratch) {
    Sigmoid(fresh, a, b.ReinterpretCast<uint8_t>(), kShare);
    PipeBarrier<PIPE_ALL>();
    (wrong ? b : a).GetValue(0); // undefined-data
}

MISTAKE(ReadOfAReusedSource) {
    wrong ? Sin<float, true>(fresh, a, kShare) : Sin<float, false>(fresh, a, kShare);
    PipeBarrier<PIPE_ALL>();
    a.GetValue(0); // undefined-data
}

MISTAKE(AngleOutOfRange) {
    Duplicate(b, wrong ? 65505.0f : 65504.0f, kShare);
    PipeBarrier<PIPE_V>();
    Cos(fresh, b, kShare); // bad-argument
}

MISTAKE(BroadcastOnTheWrongAxis) {
    const uint32_t to[] = {8, 8}, row[] = {1, 8}, column[] = {8, 1};
    Broadcast<float, 2, 1>(fresh, a, to, wrong ? row : column); // bad-argument
}

MISTAKE(BroadcastOfAPartialBlock) {
    const uint32_t to[] = {2, wrong ? 7U : 8U}, from[] = {1, to[1]};
    Broadcast<float, 2, 0>(fresh, a, to, from); // misaligned
}

MISTAKE(BroadcastInPlace) {
    const uint32_t to[] = {2, 8}, from[] = {1, 8};
    BroadCast<float, 2, 0>(wrong ? a : fresh, a, to, from); // overlap
}

MISTAKE(SumOfRowsTooFarApart) {
    Sum(fresh, a, {2, wrong ? 16U : 8U, 7}); // bad-argument
}

MISTAKE(FallingProgression) {
    Arange(fresh, 0.0f, wrong ? -1.0f : 1.0f, kShare); // bad-argument
}

MISTAKE(FillAfterInitBuffer) {
    wrong ? Fill(y, kShare, 0.0f) : InitOutput(y, kShare, 0.0f); // queue-misuse
}

MISTAKE(LoadOverWhatInitOutputStores) {
    InitOutput(y, kShare, 0.0f);
    OrderUnlessWrong<HardEvent::MTE3_MTE2>();
    TBuf<> later;
    pipe.InitBuffer(later, 32);
    DataCopy(later.Get<float>(), x, 8); // missing-event
}

MISTAKE(TwoInitOutputsOfDifferentValues) {
    InitOutput(y, 8, 0.0f);
    PipeBarrier<PIPE_V>();
    InitOutput(y[8], 8, wrong ? 1.0f : 0.0f); // missing-event
}

MISTAKE(ScalarWriteWithoutDataSyncBarrier) {
    a.SetValue(0, 1.0f);
    wrong ? DataSyncBarrier<MemDsbT::DDR>() : DataSyncBarrier<MemDsbT::UB>();
    Abs(fresh, a, 8); // missing-event
}
