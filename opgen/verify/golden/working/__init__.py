"""Works out each kind of structural step, whose arguments are elementwise steps on what was worked out before."""
