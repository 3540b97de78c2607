// The tiling structs of the high-level API, none of which is modelled.
#pragma once
