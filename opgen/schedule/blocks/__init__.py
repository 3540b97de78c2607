"""The blocks strategy, for a loop over groups that reduces only within blocks of rows.

It runs all the stages of a plan at once, and keeps their temporaries in UB. A tile is some whole blocks of one group's
rows, and some columns. Every value of a tile is a stack of lines, each of which stands for a fixed number of rows.
"""
