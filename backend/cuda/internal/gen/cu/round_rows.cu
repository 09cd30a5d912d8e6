// A thread rounds one element to 8 bits. The threads of a group are neighbours in a warp, and agree on
// the group's peak and sum by shuffles.

KERNEL {
  idx i = (idx)blockIdx.x * THREADS + thread(), row = i / p.columns, col = i % p.columns;
  await_turn();
  float x = i < p.count ? x_load(p, row, col).lane[0] : 0;
  float peak = op_max(fabs(x), 0x1p-100f);
  UNROLL for (int mask = GROUP / 2; mask > 0; mask /= 2) peak = op_max(peak, __shfl_xor_sync(~0u, peak, mask));
  float integer = rint(x * (127 / peak)), sum = integer;
  UNROLL for (int mask = GROUP / 2; mask > 0; mask /= 2) sum += __shfl_xor_sync(~0u, sum, mask);
  if (i >= p.count) return;

  int lane = col % GROUP;
  idx first = col / GROUP * (GROUP + 8);
  out_store(p, row, first + lane, {(uint8)(integer == integer ? (int)integer : 0)});
  // The first eight threads each write a byte of the scale or of the total.
  float scale = peak * (1.f / 127);
  if (lane < 8) out_store(p, row, first + GROUP + lane, {(uint8)(__float_as_uint(lane < 4 ? scale : scale * sum) >> 8 * (lane % 4))});
}
