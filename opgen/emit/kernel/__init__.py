"""The AI Core kernel and its tiling."""
