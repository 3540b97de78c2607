"""View objects in, formatted source files out; and writing and checking those files."""
