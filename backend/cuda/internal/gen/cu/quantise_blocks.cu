DEV float weight_of(const Params& p, idx column, idx term) { return term < p.terms ? x_load(p, column, term).lane[0] : 0; }

DEV float scale_of(const Params& p, idx column, idx block) {
  idx size = p.lines.n * PER_WORD;
  float low = 0, high = 0;
  for (idx term = block * size; term < (block + 1) * size; term++) {
    float weight = weight_of(p, column, term);
    low = op_min(low, weight);
    high = op_max(high, weight);
  }
  return -(high > -low ? high : low) / MIDDLE;
}

DEV uint32 zero_of(const Params&, idx, idx) { return 0; }

DEV uint32 code_of(const Params& p, idx column, idx term, float scale) {
  float steps = rint(weight_of(p, column, term) / scale);
  return steps != steps ? MIDDLE : (uint32)lesser(greater(steps + MIDDLE, 0.f), (float)CODE_MASK);
}
