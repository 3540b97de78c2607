"""The grouped schedule, for a loop over groups of rows whose ends are device data.

A tile is some whole blocks of one group's rows, and some columns. Every value of a tile is a stack of lines, each of
which stands for a fixed number of rows. The formula is cut where that number changes.
"""
