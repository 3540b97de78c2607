const char* Compute(const Call& call, Input<double> table, Input<int32_t> rows, Output<double> y)
{
    for (int64_t row = 0; row < call.dimN; ++row) {
        if (rows[row] < 0 || rows[row] >= call.dimN) {
            return "a row is outside the table";
        }
        for (int64_t column = 0; column < call.dimD; ++column) {
            const double value = table[rows[row] * call.dimD + column];
            y[row * call.dimD + column] = call.negate ? -value : value;
        }
    }
    return nullptr;
}
