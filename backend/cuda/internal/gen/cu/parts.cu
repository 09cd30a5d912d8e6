// Adds up the parts of a product, in a fixed order.
DEV Values value(const Params& p, idx row, idx col) {
  constexpr int AT_ONCE = 8;
  Values sum = {};
  for (idx first = 0; first < p.parts; first += AT_ONCE) {
    Values parts[AT_ONCE];
    UNROLL for (int i = 0; i < AT_ONCE; i++) parts[i] = first + i < p.parts ? x_load(p, first + i, row, col) : Values{};
    UNROLL for (int i = 0; i < AT_ONCE; i++)
      UNROLL for (int l = 0; l < W; l++) sum.lane[l] += parts[i].lane[l];
  }
  return sum;
}
