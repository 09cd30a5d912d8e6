// The left factor of a product, when it is a matrix in memory.

struct Row { idx m; };

DEV Row a_row(const Params& p, idx m) { return {m}; }

DEV auto a_fetch(const Params& p, idx batch, Row row, idx k, bool wanted) {
  decltype(a_load(p, 0, 0, 0)) a = {};
  if (wanted) a = a_load(p, batch, row.m, k);
  return a;
}

// Returns the offset of what a_fetch would load.
DEV idx a_find(const Params& p, idx batch, Row row, idx k, bool& wanted) { return a_offset(p, batch, row.m, k); }
