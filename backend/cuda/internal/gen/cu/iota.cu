DEV Values value(const Params& p, idx row, idx col) { return {position_offset(p, col)}; }
