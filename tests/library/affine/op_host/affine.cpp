// Affine copies a view of x to a view of y with the rows strategy. It may also sum each row, and all rows.
#include "../op_kernel/affine_program.h"
#include "host_shapes.h"
#include "opgen_loop_tiler.h"
#include "opgen_rows_tiler.h"
#include "register/op_def_registry.h"
#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace ops {
using namespace opgen;

enum Setting {
    ELEMENT_BYTES,
    REDUCES,
    SPARES,
    TOTALS,
    LOOPS,
    UB_BYTES,
    BUFFERS,
    TILE_ELEMENTS,
    MAX_CORES,
    IS_EVEN,
    PROGRAM
};

class Affine : public OpDef {
public:
    explicit Affine(const char* name) : OpDef(name)
    {
        Input("x").ParamType(DYNAMIC).DataType({ge::DT_UINT8}).Format({ge::FORMAT_ND});
        Output("y").ParamType(DYNAMIC).DataType({ge::DT_UINT8}).Format({ge::FORMAT_ND});
        Output("sums").ParamType(DYNAMIC).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Output("total").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Attr("settings").AttrType(REQUIRED).ListInt();
        AICore().AddConfig("ascend910b").AddConfig("ascend950");
    }
};
OP_ADD(Affine);

void TileStages(Launch& launch, gert::TilingContext& context, AffineTilingData& data, bool hasTotals)
{
    ProgramReader reader(data.program);
    const View source = reader.ViewOf(opcall::DimsOf(*context.GetInputShape(0)));
    const Space space(source.shape, reader.List());
    const Shape sums = opcall::DimsOf(*context.GetOutputShape(1));
    RowsTiler tiler(launch, space, data.copy.rows);
    Describe(tiler, data.copy, data.program, source, reader.ViewOf(opcall::DimsOf(*context.GetOutputShape(0))),
             data.program.reduces ? &sums : nullptr);
    tiler.NeedTotals(hasTotals ? 2 : 0);
    launch.Allocate(1); // so that nothing else lies at the start
    tiler.Finish();
    if (hasTotals) {
        const Shape lines{data.copy.rows.cores, space.RowLength()};
        data.totalsOffsetBytes = launch.Allocate(opcall::ElementCount(lines) * sizeof(float));
        const Space columns(lines, Shape{0});
        RowsTiler adder(launch, columns, data.addTotals.rows);
        adder.Need({1, 1, 0, 1, 1, 0}, ChunkWork());
        adder.Load(data.addTotals.operands[SOURCE], sizeof(float), View(lines), 1);
        adder.StoreRows(data.addTotals.operands[SUMS], sizeof(float), Shape{space.RowLength()});
        adder.Finish();
    }
    launch.StartTogether();
}

ge::graphStatus Tile(gert::TilingContext* context)
{
    const auto* list = context->GetAttrs()->GetListInt(0);
    const std::vector<uint64_t> settings(list->GetData(), list->GetData() + list->GetSize());
    AffineTilingData& data = *context->GetTilingData<AffineTilingData>() = AffineTilingData();
    data.program.elementBytes = settings[ELEMENT_BYTES];
    data.program.reduces = settings[REDUCES];
    data.program.spares = settings[SPARES];
    for (size_t at = PROGRAM; at < settings.size(); ++at) {
        data.program.words[at - PROGRAM] = settings[at];
    }
    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    const CoreSplit split = settings[IS_EVEN] ? CoreSplit::EVEN : CoreSplit::BIG_SMALL;
    Launch launch(Machine{platform.GetCoreNumAiv(), settings[UB_BYTES], uint64_t{1} << 27},
                  Choices{split, settings[BUFFERS], settings[TILE_ELEMENTS], settings[MAX_CORES], L2Bypass::AUTOMATIC});
    if (settings[LOOPS]) {
        data.members = context->GetIrInputInstanceInfo(0)->GetInstanceNum();
        uint64_t bytes = 0;
        for (int64_t member = 0; member < data.members; ++member) {
            bytes += opcall::ElementCount(opcall::DimsOf(*context->GetInputShape(member)));
        }
        TileLoop(launch, data.loop, data.members, bytes / settings[ELEMENT_BYTES], 2 * bytes);
    } else {
        TileStages(launch, *context, data, settings[TOTALS]);
    }
    launch.Use(Min(launch.Cores() + 1, launch.machine.cores)); // a core that no stage uses
    context->GetWorkspaceSizes(1)[0] = platform.GetLibApiWorkSpaceSize() + launch.WorkspaceBytes();
    return launch.Error() == nullptr ? launch.SetCores(*context) : ge::GRAPH_FAILED;
}

IMPL_OP_OPTILING(Affine).Tiling(Tile, sizeof(AffineTilingData));
} // namespace ops
