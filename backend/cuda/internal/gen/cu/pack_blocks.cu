DEV float scale_of(const Params& p, idx column, idx block) { return scales_load(p, column, block).lane[0]; }

DEV uint32 zero_of(const Params& p, idx column, idx block) {
  if (ZERO_BYTES == 0) return 0;
  float zero = zeros_load(p, column, block).lane[0];
  return ZERO_BYTES == 4 ? __float_as_uint(zero) : (uint32)zero;
}

DEV uint32 code_of(const Params& p, idx column, idx term, float) {
  constexpr int PER_BYTE = 8 / BITS;
  idx row = ACROSS ? column / PER_BYTE : column, at = ACROSS ? term : term / PER_BYTE;
  uint32 byte = at < p.length ? codes_load(p, row, at).lane[0] : 0;
  return (byte >> (ACROSS ? column : term) % PER_BYTE * BITS & CODE_MASK) ^ (SIGNED ? MIDDLE : 0);
}
