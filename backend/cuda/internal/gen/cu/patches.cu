// The left factor of a convolution: a matrix, never stored, with one window in each row. Its
// batches are the groups.

typedef Cell Row;

DEV Row a_row(const Params& p, idx m) { return cell_of(p, m); }

DEV auto a_fetch(const Params& p, idx group, Row row, idx k, bool wanted) {
  Cell c = tap_of(p, row, k / p.channels);
  decltype(a_load(p, 0, 0, 0, 0, 0, 0)) a = {};
  if (wanted && inside(p, c)) a = a_load(p, group, c.n, c.z, c.y, c.x, k % p.channels);
  return a;
}

// Returns the offset of what a_fetch would load, and clears wanted if that lies in the padding.
DEV idx a_find(const Params& p, idx group, Row row, idx k, bool& wanted) {
  Cell c = tap_of(p, row, k / p.channels);
  wanted = wanted && inside(p, c);
  return a_offset(p, group, c.n, c.z, c.y, c.x, k % p.channels);
}
