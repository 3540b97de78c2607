"""The most that a spec may hold. Each limit is checked before the work that it bounds."""

MAX_FILE_BYTES = 128 * 1024
MAX_EXPANDED_CHARACTERS = 2 * MAX_FILE_BYTES  # with every alias written out; a value counts one more than its length
MAX_NESTING = 32
MAX_DECLARATIONS = 64  # each of type variables, inputs, outputs and attrs
MAX_SIGNATURES = 1024
MAX_NAME_LENGTH = 64
MAX_RANK = 8
MAX_VALUE_RANK = 2 * MAX_RANK  # inside a formula
MAX_INDEXED_ITEMS = 512  # of a list of numbers from which each member or group takes its own
MAX_TILE_ELEMENTS = 1 << 20
MAX_CORES = 1024
MAX_WORLD_SIZE = 1024
