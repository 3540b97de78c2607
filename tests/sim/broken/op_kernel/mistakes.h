// The body of Bench::Run. Each block breaks one rule if `wrong`, on the line whose comment names the fault.

MISTAKE(LoadPastTheEnd) {
    DataCopy(fresh, x[wrong ? 8 : 0], kShare); // gm-out-of-bounds
}

MISTAKE(LoadBeforeTheStart) {
    DataCopy(fresh, x[wrong ? -8 : 0], kShare); // gm-out-of-bounds
}

MISTAKE(StorePastTheEnd) {
    DataCopy(y[wrong && core == 1 ? 8 : 0], result, kShare); // gm-out-of-bounds
    stored = 0;
}

MISTAKE(NoGlobalBuffer) {
    DataCopy(fresh, wrong ? GlobalTensor<float>() : x, kShare); // gm-out-of-bounds
}

MISTAKE(StoreToAnInput) {
    DataCopy(wrong ? x : y, result, kShare); // input-overwritten
}

MISTAKE(VectorPastItsBuffer) {
    Adds(fresh, a, 1.0f, wrong ? kShare + 1 : kShare); // ub-out-of-bounds
}

MISTAKE(StridePastItsBuffer) {
    Abs(fresh, a, 64, 2, UnaryRepeatParams(1, 1, wrong ? 9 : 8, 8)); // ub-out-of-bounds
}

MISTAKE(ScalarPastItsBuffer) {
    a.GetValue(wrong ? kShare : kShare - 1); // ub-out-of-bounds
}

MISTAKE(MisalignedOperand) {
    Abs(fresh, a[wrong ? 4 : 8], 8); // misaligned
}

MISTAKE(MisalignedLoadTarget) {
    DataCopy(fresh[wrong ? 1 : 0], x, 8); // misaligned
}

MISTAKE(CopyOfAPartialBlock) {
    DataCopy(fresh, x, wrong ? 12 : 16); // truncated-count
}

MISTAKE(ComparisonOfAPartialRepeat) {
    Compare(fresh.ReinterpretCast<uint8_t>(), a, b, CMPMODE::LT, wrong ? 72 : 128); // truncated-count
}

MISTAKE(TooManyRepeats) {
    Abs(fresh, a, 64, wrong ? 256 : 1, UnaryRepeatParams(1, 1, 0, 0)); // truncated-count
}

MISTAKE(MaskTooLong) {
    Abs(fresh, a, wrong ? 65 : 64, 1, UnaryRepeatParams()); // bad-argument
}

MISTAKE(BuffersOverBudget) {
    TBuf<> large;
    pipe.InitBuffer(large, wrong ? 192 * 1024 : 128 * 1024); // ub-overflow
}

MISTAKE(BufferInTheScratchOfSelect) {
    TBuf<> large;
    pipe.InitBuffer(large, wrong ? 184 * 1024 : 180 * 1024);
    const LocalTensor<uint8_t> bits = b.ReinterpretCast<uint8_t>();
    Select(fresh, bits, a, 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, kShare); // ub-overflow
}

MISTAKE(StoreOfUnwrittenData) {
    DataCopy(y, wrong ? fresh : result, kShare); // undefined-data
}

MISTAKE(StoreOfAResultOfUnwrittenData) {
    Add(b, a, wrong ? fresh : a, kShare);
    PipeBarrier<PIPE_ALL>();
    DataCopy(y, b, kShare); // undefined-data
}

MISTAKE(ScalarReadOfUnwrittenData) {
    (wrong ? fresh : a).GetValue(0); // undefined-data
}

MISTAKE(UseAfterFree) {
    LocalTensor<float> tile = in.AllocTensor<float>();
    in.FreeTensor(tile);
    Duplicate(wrong ? tile : fresh, 0.0f, kShare); // use-after-free
}

MISTAKE(DoubleFree) {
    LocalTensor<float> tile = in.AllocTensor<float>();
    for (int i = 0; i < 1 + wrong; ++i) {
        in.FreeTensor(tile); // queue-misuse
    }
}

MISTAKE(FreeToAnotherQueue) {
    LocalTensor<float> tile = in.AllocTensor<float>();
    wrong ? out.FreeTensor(tile) : in.FreeTensor(tile); // queue-misuse
}

MISTAKE(DequeueWhenEmpty) {
    if (!wrong) {
        in.EnQue(in.AllocTensor<float>());
    }
    LocalTensor<float> tile = in.DeQue<float>(); // queue-misuse
    in.FreeTensor(tile);
}

MISTAKE(EnqueuePastTheDepth) {
    for (int i = 0; i < 1 + wrong; ++i) {
        in.EnQue(in.AllocTensor<float>()); // queue-misuse
    }
    LocalTensor<float> tile = in.DeQue<float>();
    in.FreeTensor(tile);
}

MISTAKE(NineBuffersAtAPosition) {
    TQue<TPosition::VECIN, 1> more;
    pipe.InitBuffer(more, wrong ? 7 : 6, 32); // queue-misuse
}

MISTAKE(TensorNeverFreed) {
    LocalTensor<float> tile = in.AllocTensor<float>(); // leak
    if (!wrong) {
        in.FreeTensor(tile);
    }
}

MISTAKE(FlagNeverAwaited) {
    SetFlag<HardEvent::V_S>(EVENT_ID0); // leak
    if (!wrong) {
        WaitFlag<HardEvent::V_S>(EVENT_ID0);
    }
}

MISTAKE(AtomicsLeftOn) {
    stored = 0;
    DataCopy(y, result, kShare);
    SetAtomicAdd<float>(); // leak
    if (!wrong) {
        SetAtomicNone();
    }
}

MISTAKE(AllocationWithNoFreeBuffer) {
    LocalTensor<float> first = out.AllocTensor<float>();
    if (!wrong) {
        out.FreeTensor(first);
    }
    LocalTensor<float> second = out.AllocTensor<float>(); // deadlock
    out.FreeTensor(second);
}

MISTAKE(WaitForAFlagNeverSet) {
    SetFlag<HardEvent::V_S>(EVENT_ID0);
    WaitFlag<HardEvent::V_S>(wrong ? EVENT_ID1 : EVENT_ID0); // deadlock
}

MISTAKE(FlagSetTwice) {
    SetFlag<HardEvent::V_S>(EVENT_ID0);
    SetFlag<HardEvent::V_S>(wrong ? EVENT_ID0 : EVENT_ID1); // event-misuse
    WaitFlag<HardEvent::V_S>(EVENT_ID0);
    WaitFlag<HardEvent::V_S>(EVENT_ID1);
}

MISTAKE(VectorReadAfterWrite) {
    Abs(fresh, a, kShare);
    if (!wrong) {
        PipeBarrier<PIPE_V>();
    }
    Abs(b, fresh, kShare); // missing-barrier
}

MISTAKE(VectorWriteAfterRead) {
    Abs(fresh, a, kShare);
    if (!wrong) {
        PipeBarrier<PIPE_V>();
    }
    Abs(a, b, kShare); // missing-barrier
}

MISTAKE(TwoLoadsIntoOneBuffer) {
    DataCopy(fresh, x, kShare);
    if (!wrong) {
        PipeBarrier<PIPE_MTE2>();
    }
    DataCopy(fresh, x, kShare); // missing-barrier
}

MISTAKE(ComputeBeforeTheLoadEnds) {
    DataCopy(fresh, x, kShare);
    OrderUnlessWrong<HardEvent::MTE2_V>();
    Abs(b, fresh, kShare); // missing-event
}

MISTAKE(StoreBeforeTheComputeEnds) {
    Abs(fresh, a, kShare);
    OrderUnlessWrong<HardEvent::V_MTE3>();
    DataCopy(y, fresh, kShare); // missing-event
}

MISTAKE(LoadOverDataInUse) {
    Abs(fresh, a, kShare);
    OrderUnlessWrong<HardEvent::V_MTE2>();
    DataCopy(a, x, kShare); // missing-event
}

MISTAKE(ComputeOverDataBeingStored) {
    DataCopy(y, a, kShare);
    OrderUnlessWrong<HardEvent::MTE3_V>();
    Abs(a, b, kShare); // missing-event
}

MISTAKE(ScalarReadBeforeTheComputeEnds) {
    Abs(fresh, a, kShare);
    OrderUnlessWrong<HardEvent::V_S>();
    fresh.GetValue(0); // missing-event
}

MISTAKE(StoreStraightFromAnInputQueue) {
    LocalTensor<float> tile = in.AllocTensor<float>();
    DataCopy(tile, x, kShare);
    in.EnQue(tile);
    tile = in.DeQue<float>();
    OrderUnlessWrong<HardEvent::MTE2_MTE3>();
    DataCopy(y, tile, kShare); // missing-event
    in.FreeTensor(tile);
}

MISTAKE(OperandsThatPartlyOverlap) {
    Abs(a[wrong ? 8 : 0], a, 64); // overlap
}

MISTAKE(TwoCoresWriteOneByte) {
    DataCopy(shared[core * (wrong ? kShare - 1 : kShare)], a, kShare); // core-race
}

MISTAKE(TwoCoresWriteOneCacheLine) {
    const uint64_t index = core * (wrong ? 8 : 16);
    shared.SetValue(index, 1.0f); // cache-line
    DataCacheCleanAndInvalid<float, CacheLine::SINGLE_CACHE_LINE>(shared[index]);
}

MISTAKE(ScalarWriteNeverFlushed) {
    stored = 0;
    for (uint32_t i = 0; i < kShare; ++i) {
        y.SetValue(i, a.GetValue(i)); // missing-flush
    }
    if (!wrong) {
        DataCacheCleanAndInvalid<float, CacheLine::ENTIRE_DATA_CACHE>(y);
    }
}

MISTAKE(PreloadBeyondTheTensor) {
    GlobalTensor<uint64_t> words;
    words.SetGlobalBuffer(reinterpret_cast<__gm__ uint64_t*>(const_cast<__gm__ float*>(x.GetPhyAddr())));
    DataCachePreload(words, static_cast<int64_t>(wrong ? 2 * kShare * sizeof(float) : 0)); // gm-out-of-bounds
}

MISTAKE(ReadOfALinePreloadedBeforeItsStore) {
    GlobalTensor<uint64_t> words;
    words.SetGlobalBuffer(reinterpret_cast<__gm__ uint64_t*>(const_cast<__gm__ float*>(shared.GetPhyAddr())));
    DataCachePreload(words, static_cast<int64_t>(core * kShare * sizeof(float)));
    DataCopy(shared[core * kShare], a, kShare);
    PipeBarrier<PIPE_ALL>();
    if (!wrong) {
        DataCacheCleanAndInvalid<float, CacheLine::ENTIRE_DATA_CACHE>(shared);
    }
    shared.GetValue(core * kShare); // missing-flush
}

MISTAKE(ReductionOverPaddingLanes) {
    Duplicate(fresh, 1.0f, 7);
    PipeBarrier<PIPE_V>();
    WholeReduceSum(b, fresh, wrong ? 8 : 7, 1, 1, 1, 8);
    PipeBarrier<PIPE_ALL>();
    DataCopy(shared[core * kShare], b, 8); // undefined-data
}

MISTAKE(BlockReductionOntoItsOwnTail) {
    BlockReduceMax(wrong ? a[64] : fresh, a, 2, 64, 1, 1, 8); // overlap
}

MISTAKE(BlocksBroadcastInPlace) {
    Brcb(wrong ? a : fresh, a, 1, BrcbRepeatParams(1, 8)); // overlap
}

MISTAKE(LinesCopiedPastTheirBuffer) {
    Copy(fresh, a, 8, wrong ? 17 : 16, CopyRepeatParams(1, 1, 1, 0)); // ub-out-of-bounds
}

MISTAKE(UnknownPatternOfLanes) {
    uint64_t kept = 0;
    GatherMask(fresh, a, static_cast<uint8_t>(wrong ? 8 : 1), false, 0, GatherMaskParams(1, 1, 8, 0), kept); // bad-argument
}

MISTAKE(LanesChosenByAnUnwrittenPattern) {
    uint64_t kept = 0;
    GatherMask(a, a, (wrong ? fresh : b).ReinterpretCast<uint32_t>(), true, 64, {1, 1, 8, 1}, kept); // undefined-data
}

MISTAKE(PatternOfLanesOffABlock) {
    uint64_t kept = 0;
    GatherMask(fresh, a, Payloads()[wrong ? 1 : 8], true, 64, {1, 1, 8, 1}, kept); // misaligned
}

MISTAKE(ChosenLanesOverTheirPattern) {
    uint64_t kept = 0;
    GatherMask(wrong ? b : fresh, a, Payloads(), true, 64, {1, 1, 8, 1}, kept); // overlap
}

MISTAKE(ChosenLanesPastTheirBuffer) {
    uint64_t kept = 0;
    GatherMask(fresh[wrong ? 72 : 64], a, uint8_t{7}, true, 64, {1, 1, 8, 0}, kept); // ub-out-of-bounds
}

MISTAKE(ReadOfAnotherCoreWithoutSyncAll) {
    DataCopy(shared[core * kShare], a, kShare);
    wrong ? PipeBarrier<PIPE_ALL>() : SyncAll();
    DataCopy(fresh, shared, kShare); // core-race
}

MISTAKE(SyncAllThatOneCoreSkips) {
    if (core == 0 || !wrong) {
        SyncAll(); // deadlock
    }
}

MISTAKE(SyncAllInAVectorOnlyKernel) {
    KERNEL_TASK_TYPE_DEFAULT(wrong ? KERNEL_TYPE_AIV_ONLY : KERNEL_TYPE_MIX_AIV_1_0);
    SyncAll(); // deadlock
}

MISTAKE(ReadOfUnwrittenWorkspace) {
    if (!wrong) {
        DataCopy(shared[core * kShare], a, kShare);
        PipeBarrier<PIPE_ALL>();
    }
    DataCopy(fresh, shared[core * kShare], kShare);
    PipeBarrier<PIPE_ALL>();
    DataCopy(y, fresh, kShare); // undefined-data
}

MISTAKE(OutputNeverWritten) {
    stored = 0;
    DataCopy(y, result, wrong ? kShare - 8 : kShare); // output-unwritten
}

MISTAKE(DtypeThatAnInstructionLacks) {
    const LocalTensor<int32_t> whole = a.ReinterpretCast<int32_t>();
    wrong ? Abs(whole, whole, kShare) : Abs(a, a, kShare); // unsupported
}

MISTAKE(OrderOfIntegers) {
    const LocalTensor<int32_t> whole = a.ReinterpretCast<int32_t>();
    Compare(fresh.ReinterpretCast<uint8_t>(), whole, whole, wrong ? CMPMODE::LT : CMPMODE::EQ, 64); // unsupported
}

MISTAKE(CastThatTheSocLacks) {
    const RoundMode mode = RoundMode::CAST_RINT;
    const LocalTensor<int8_t> bytes = fresh.ReinterpretCast<int8_t>();
    wrong ? Cast(bytes, a, mode, 64) : Cast(fresh.ReinterpretCast<half>(), a, mode, 64); // unsupported
}

MISTAKE(RoundModeThatACastLacks) {
    Cast(fresh.ReinterpretCast<int32_t>(), a, wrong ? RoundMode::CAST_NONE : RoundMode::CAST_RINT, 64); // unsupported
}

MISTAKE(PaddingLanesInAReduction) {
    Abs(fresh, a, 40);
    PipeBarrier<PIPE_V>();
    WholeReduceSum(b, fresh, wrong ? 64 : 40, 1, 1, 1, 8);
    PipeBarrier<PIPE_ALL>();
    b.GetValue(0); // undefined-data
}

MISTAKE(ReductionPastItsBuffer) {
    BlockReduceMax(fresh, a, wrong ? 3 : 2, 64, 1, 1, 8); // ub-out-of-bounds
}

MISTAKE(BrcbPastItsBuffer) {
    Brcb(fresh, a, wrong ? 3 : 2, BrcbRepeatParams(1, 8)); // ub-out-of-bounds
}

MISTAKE(BrcbOverItsSource) {
    Brcb(wrong ? a : fresh, a, 1, BrcbRepeatParams(1, 8)); // overlap
}

MISTAKE(GatherWithOffsetsInElements) {
    Duplicate(b.ReinterpretCast<uint32_t>(), wrong ? 1U : 4U, kShare);
    PipeBarrier<PIPE_V>();
    Gather(fresh, a, b.ReinterpretCast<uint32_t>(), 0, kShare); // misaligned
}

MISTAKE(GatherOfTooManyRepeats) {
    constexpr uint32_t kLanes = 256 * 64;
    TBuf<> wide;
    pipe.InitBuffer(wide, 2 * kLanes * sizeof(float));
    Duplicate(wide.Get<uint32_t>(), 0U, kLanes);
    PipeBarrier<PIPE_V>();
    Gather(wide.Get<float>()[kLanes], a, wide.Get<uint32_t>(), 0, wrong ? kLanes : kLanes - 1); // truncated-count
}

MISTAKE(GatherPastItsSource) {
    Duplicate(b.ReinterpretCast<uint32_t>(), wrong ? 512U : 508U, kShare);
    PipeBarrier<PIPE_V>();
    Gather(fresh, a, b.ReinterpretCast<uint32_t>(), 0, kShare); // ub-out-of-bounds
}

MISTAKE(CounterModeLeftOn) {
    SetMaskCount(); // leak
    SetVectorMask<float, MaskMode::COUNTER>(kShare);
    if (!wrong) {
        SetMaskNorm();
        ResetMask();
    }
}

MISTAKE(TilingKeyWithNoBranch) {
    if (!TILING_KEY_IS(wrong ? 1 : 0)) { // tiling-key
        stored = kShare;
    }
}

MISTAKE(TilingReadWhileTheStartOfUbIsInUse) {
    LocalTensor<float> first = in.AllocTensor<float>();
    Duplicate(first, 0.0f, kShare);
    if (!wrong) {
        PipeBarrier<PIPE_ALL>();
    }
    GET_TILING_DATA_MEMBER(BrokenTilingData, wrong, isWrong, tiling); // missing-event
    stored = isWrong == 0 ? kShare : 0;
    in.FreeTensor(first);
}
