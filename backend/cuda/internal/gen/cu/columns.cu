// The right factor of a product.

DEV auto b_fetch(const Params& p, idx batch, idx k, idx n, bool wanted) {
  decltype(b_load(p, 0, 0, 0, 0)) b = {};
  if (wanted) b = PANEL ? b_load(p, batch, (uidx)n / greater(PANEL, 1), k, (uidx)n % greater(PANEL, 1))
                        : b_load(p, batch, 0, k, n);
  return b;
}

// Packed weights are seldom in a cache, so they are sent for while the kernel ahead still runs.
// The blocks of a column of tiles share the work.
DEV void b_prefetch(const Params& p, idx batch, idx first, idx end, idx n0) {
  constexpr int WIDTH = greater(PANEL, 1);
  if (!PANEL) return;
  for (idx k = first + (idx)blockIdx.x % p.tiles_m * THREADS + thread(); k < end; k += p.tiles_m.n * THREADS)
    UNROLL for (int n = 0; n < BN; n += WIDTH)
      if (n0 + n < p.n) prefetch(&p.b[b_offset(p, batch, (uidx)(n0 + n) / WIDTH, k, 0)]);
}
