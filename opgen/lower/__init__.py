"""An expression graph in; vector instructions, their buffers and their barriers out."""
