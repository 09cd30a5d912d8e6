// The value is already in memory, and only its epilogue is left.
DEV Values value(const Params& p, idx row, idx col) { return x_load(p, row, col); }
