#include "affine_program.h"
#include "kernel_operator.h"
#include "opgen_member_reader.h"
#include "opgen_quick_tiler.h"
#include "opgen_rows_finish.h"
#include "opgen_stages_sync.h"

using namespace opgen;

template <bool MAY_SHARE, typename Runtime>
__aicore__ inline void SumRows(Runtime& rows)
{
    const LocalTensor<float> sums = rows.template Row<float>(0);
    rows.template Start<Reduction::SUM>(sums);
    while (rows.NextChunk(OPERANDS<SOURCE>)) {
        rows.template Reduce<Reduction::SUM>(sums, rows.template Input<float>(SOURCE));
    }
    if constexpr (MAY_SHARE) {
        rows.template Finish<Reduction::SUM>(sums);
    }
    rows.BeginRowOutputs();
    PipeBarrier<PIPE_V>();
    BitCopy(rows.template Output<float>(SUMS), sums, rows.RowCount());
    rows.StoreRows(OPERANDS<SUMS>);
}

template <bool MAY_SHARE>
__aicore__ inline void RunCopy(const CopyTiling& tiling, const Program& program, GM_ADDR x, GM_ADDR y, GM_ADDR sums,
                               GM_ADDR totals, GM_ADDR workspace, TPipe& pipe)
{
    typename Conditional<MAY_SHARE, SharedRows<3>, Rows<3>>::type rows;
    rows.Init(tiling.rows, tiling.operands, workspace, pipe);
    rows.Bind(SOURCE, x);
    rows.Bind(TARGET, y);
    rows.Bind(SUMS, sums);
    while (rows.NextTile(OPERANDS<SOURCE>)) {
        if (program.reduces) {
            SumRows<MAY_SHARE>(rows);
        }
        while (rows.NextChunk(OPERANDS<SOURCE>)) {
            rows.BeginChunkOutputs();
            for (uint32_t piece = 0; piece < tiling.operands[TARGET].pieces; ++piece) {
                BitCopy(rows.template Output<uint8_t>(TARGET, piece), rows.template Input<uint8_t>(SOURCE, piece),
                        rows.Lanes() * program.elementBytes);
            }
            if (tiling.rows.totals > 0) {
                rows.AddToTotal(1, rows.template Input<float>(SOURCE));
            }
            rows.StoreChunk(OPERANDS<TARGET>);
        }
    }
    if (tiling.rows.totals > 0) {
        rows.StoreTotal(1, totals);
    }
}

extern "C" __global__ __aicore__ void affine(GM_ADDR x, GM_ADDR y, GM_ADDR sums, GM_ADDR total, GM_ADDR workspace,
                                             GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0);
    REGISTER_TILING_DEFAULT(AffineTilingData);
    GET_TILING_DATA_WITH_STRUCT(AffineTilingData, data, tiling);
    TPipe pipe;
    MemberReader sources(x), targets(y), rowSums(sums);
    Rotation rotation(data.loop);
    for (int64_t member = 0; member < data.members; ++member) {
        sources.Next();
        targets.Next();
        rowSums.Next();
        ProgramReader reader(data.program);
        const View source = reader.ViewOf(sources.shape);
        const Space space(source.shape, reader.List());
        if (!rotation.Takes(space)) {
            continue;
        }
        CopyTiling own{};
        QuickTiler<3> tiler(rotation, space, own.rows);
        Describe(tiler, own, data.program, source, reader.ViewOf(targets.shape),
                 data.program.reduces ? &rowSums.shape : nullptr);
        if (tiler.Finish()) {
            RunCopy<false>(own, data.program, sources.Address(), targets.Address(), rowSums.Address(), nullptr,
                           workspace, pipe);
            EndStage(pipe);
        }
    }
    if (data.members > 0) {
        return;
    }

    sources.Next();
    targets.Next();
    rowSums.Next();
    GM_ADDR totals = GetUserWorkspace(workspace) + data.totalsOffsetBytes;
    RunCopy<true>(data.copy, data.program, sources.Address(), targets.Address(), rowSums.Address(), totals, workspace,
                  pipe);
    EndStageTogether(pipe);

    GET_TILING_DATA_MEMBER(AffineTilingData, addTotals, adding, tiling);
    if (adding.rows.cores != 0) {
        SharedRows<3> rows;
        rows.Init(adding.rows, adding.operands, workspace, pipe);
        rows.Bind(SOURCE, totals);
        rows.Bind(SUMS, total);
        while (rows.NextTile(OPERANDS<SOURCE>)) {
            SumRows<true>(rows);
        }
    }
}
