"""Bounds on what a correct kernel may give for each element: a span for a real dtype, a disc for a complex one."""
