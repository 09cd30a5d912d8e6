DEV Values value(const Params& p, idx row, idx col) {
  idx column = resolve(p, index_load(p, row).lane[0]);
  Values v = {};
  if (column < 0) return v;
  Codes codes = read_codes(p, 0, column, col / PER_WORD);
  UNROLL for (int l = 0; l < W; l++) v.lane[l] = centred(codes, col % PER_WORD + l) * codes.scale;
  return v;
}
