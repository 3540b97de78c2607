"""The ops that no formula can call. Routines and schedules add them to a graph, for lowering to read."""

from enum import StrEnum


class Intrinsic(StrEnum):
    """Each comment gives the args, and after a semicolon the payload."""

    ROUTINE = "routine"  # its arguments; its key, and the index of a result
    ROUND_CAST = "round_cast"  # a float32; the round mode
    ADD_PRODUCT = "add_product"  # a total, a tile and a constant
    IF_ANY_ABOVE = "if_any_above"  # a tile, and the results with and without a large value in it; the limit
    WORD = "word"  # a 64-bit value; 0 for its low word, or 1
    FROM_WORDS = "from_words"  # a low word and a high word
    BROADCAST_ROWS = "broadcast_rows"  # a value for each row, which each lane of that row gets
    REDUCE_ROWS = (
        "reduce_rows"  # a chunk, and perhaps a host condition without which it is skipped; Sum, Prod, Max or Min
    )
    SCAN_ROWS = "scan_rows"  # a chunk, and for each row the result of other cores' parts before it; the same
    SATURATE = "saturate"  # an int64. The nearest int32
    LOCATE = "locate"  # a gather's source, and an int32 index; its number. What it adds to offsets in the window
    TAKE = "take"  # the source, and for each index its `LOCATE`, or the index itself if it is int64


INTRINSICS = frozenset(Intrinsic)
