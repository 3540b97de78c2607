// `a` and `b` count upwards. `Sorted` leaves two lists of 32 records in `fresh`.

MISTAKE(SortOfIntegers) {
    const LocalTensor<int32_t> words = fresh.ReinterpretCast<int32_t>();
    wrong ? Sort32(words, a.ReinterpretCast<int32_t>(), Payloads(), 1) : Sort32(fresh, a, Payloads(), 1); // unsupported
}

MISTAKE(SortOfTooManyGroups) {
    Sort32(fresh, a, Payloads(), wrong ? 256 : 2); // bad-argument
}

MISTAKE(SortWithNoRoomForRecords) {
    Sort32(fresh, a, Payloads(), wrong ? 3 : 2); // ub-out-of-bounds
}

MISTAKE(SortOffABlock) {
    Sort32(fresh, a[wrong ? 4 : 32], Payloads(), 1); // misaligned
}

MISTAKE(SortInPlace) {
    Sort32(a[wrong ? 0 : 64], a, Payloads(), 1); // overlap
}

MISTAKE(SortOverItsPayloads) {
    Sort32(b[wrong ? 0 : 64], a, Payloads(), 1); // overlap
}

MISTAKE(SortOfANotANumber) {
    Duplicate(a.ReinterpretCast<uint32_t>(), wrong ? 0x7FC00000U : 0x7F800000U, 1);
    PipeBarrier<PIPE_V>();
    Sort32(fresh, a, Payloads(), 1); // bad-argument
}

MISTAKE(SortOfBothZeros) {
    Duplicate(a, 0.0f, 64);
    PipeBarrier<PIPE_V>();
    Duplicate(a, -0.0f, wrong ? 31 : 32);
    PipeBarrier<PIPE_V>();
    Sort32(fresh, a, Payloads(), 2); // bad-argument
}

MISTAKE(SortOfUnwrittenPadding) {
    Duplicate(fresh, 1.0f, wrong ? 31 : 32);
    PipeBarrier<PIPE_V>();
    Sort32(a, fresh, Payloads(), 1);
    PipeBarrier<PIPE_ALL>();
    a.GetValue(0); // undefined-data
}

MISTAKE(ReadOfTheReservedBytesOfARecord) {
    const LocalTensor<half> records = fresh.ReinterpretCast<half>();
    Duplicate(a.ReinterpretCast<half>(), half(1.0f), 32);
    PipeBarrier<PIPE_V>();
    Sort32(records, a.ReinterpretCast<half>(), Payloads(), 1);
    PipeBarrier<PIPE_ALL>();
    records.GetValue(wrong ? 1 : 2); // undefined-data
}

MISTAKE(MergeBeforeTheSortEnds) {
    Sort32(fresh, a, Payloads(), 2);
    PipeBarrier<PIPE_MTE2>();
    if (!wrong) {
        PipeBarrier<PIPE_V>();
    }
    MrgSort(a, {fresh, fresh[64], fresh, fresh}, Merge({32, 32}, 3)); // missing-barrier
}

MISTAKE(MergeOfOneList) {
    MrgSort(a, Sorted(0, 64), Merge({32, 32}, wrong ? 1 : 3)); // bad-argument
}

MISTAKE(MergeOfALongList) {
    MrgSort(a, Sorted(0, 64), Merge({32, uint16_t(wrong ? 4096 : 32)}, 3)); // bad-argument
}

MISTAKE(MergePastTheEndOfAList) {
    MrgSort(a, Sorted(0, 64), Merge({8, uint16_t(wrong ? 33 : 32)}, 3)); // ub-out-of-bounds
}

MISTAKE(MergeOfAListThatStartsInsideARecord) {
    MrgSort(a, Sorted(0, wrong ? 65 : 66), Merge({8, 8}, 3)); // misaligned
}

MISTAKE(MergeIntoAPlaceOffABlock) {
    MrgSort(a[wrong ? 2 : 8], Sorted(0, 64), Merge({8, 8}, 3)); // misaligned
}

MISTAKE(MergeOverAList) {
    MrgSort(fresh[wrong ? 8 : 16], Sorted(0, 64), Merge({8, 8}, 3)); // overlap
}

MISTAKE(MergeOfAnUnsortedList) {
    MrgSort(a, Sorted(wrong ? 2 : 0, 64), Merge({32, 8}, 3)); // bad-argument
}

MISTAKE(MergeOfBothZeros) {
    Duplicate(a, 0.0f, 8);
    Duplicate(b, wrong ? -0.0f : 0.0f, 8);
    PipeBarrier<PIPE_V>();
    MrgSort(fresh, {a, b, a, a}, Merge({4, 4}, 3)); // bad-argument
}

MISTAKE(RepeatedMergeOfListsThatLieApart) {
    MrgSort(a, Sorted(0, 8, 16, wrong ? 32 : 24), Merge({4, 4, 4, 4}, 15, 2)); // bad-argument
}

MISTAKE(RepeatedMergeOfUnequalLists) {
    MrgSort(a, Sorted(0, 8, 16, 24), Merge({4, 4, 4, uint16_t(wrong ? 3 : 4)}, 15, 2)); // bad-argument
}

MISTAKE(RepeatedMergeOfThreeLists) {
    MrgSort(a, Sorted(0, 8, 16, 24), Merge({4, 4, 4, 4}, wrong ? 7 : 15, 2)); // bad-argument
}

MISTAKE(RepeatedMergeThatStops) {
    MrgSort(a, Sorted(0, 8, 16, 24), Merge({4, 4, 4, 4}, 15, 2, /* stops */ wrong)); // bad-argument
}

MISTAKE(MergeOfTooManyRepeats) {
    MrgSort(a, Sorted(0, 8, 16, 24), Merge({4, 4, 4, 4}, 15, wrong ? 258 : 2)); // bad-argument
}

MISTAKE(ReadOfWhatAStoppedMergeLeft) {
    MrgSort(a, Sorted(0, 64), Merge({8, 8}, 3, 1, /* stops */ true));
    PipeBarrier<PIPE_ALL>();
    a.GetValue(wrong ? 16 : 15); // undefined-data
}

#ifndef OPGEN_GENERATED_KERNEL // which may not ask
MISTAKE(CountsOfAMergeThatDoesNotStop) {
    uint16_t taken[4];
    MrgSort(a, Sorted(0, 64), Merge({8, 8}, 3, 1, /* stops */ !wrong));
    GetMrgSortResult(taken[0], taken[1], taken[2], taken[3]); // undefined-data
    stored = taken[0] == 0 && taken[1] == 8 ? kShare : 0;
}
#endif
