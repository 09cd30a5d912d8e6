// A product with so few rows that its cost is that of reading the right factor. A block takes BM
// rows and BN columns, and its threads share out the terms.

KERNEL {
  constexpr int ACROSS = BN / WB, DEEP = THREADS / ACROSS, AT_ONCE = BM > 2 ? 4 : 8;
  constexpr int OUTPUTS = BM * BN, TEAMS = lesser(THREADS / OUTPUTS, lesser(DEEP, 16));  // That add up the shares.
  typedef Vec<acc_t, WB> Sums;
  __shared__ Vec<acc_t, 4> memory[DEEP][OUTPUTS / 4 + 1];
  auto shares = (acc_t(*)[OUTPUTS + 4])memory;
  int t = thread(), col = t % ACROSS * WB;
  idx block = blockIdx.x, layer = block / p.tiles_m / p.tiles_n, batch = layer % p.batches;
  idx m0 = block % p.tiles_m * BM, n0 = block / p.tiles_m % p.tiles_n * BN;
  idx first = layer / p.batches * p.part, end = lesser(first + p.part, p.k);
  Row rows[BM];
  UNROLL for (int i = 0; i < BM; i++) rows[i] = a_row(p, lesser(m0 + i, p.m - 1));

  b_prefetch(p, batch, first, end, n0);
  await_turn();
  bool writes = t < OUTPUTS && m0 + t / BN < p.m && n0 + t % BN < p.n;
  Extras extras = {};
  if (writes) extras = fetch(p, layer, m0 + t / BN, n0 + t % BN);

  Sums sums[BM] = {};
  for (idx k = first + t / ACROSS; k < end; k += AT_ONCE * DEEP) {
    decltype(b_fetch(p, 0, 0, 0, true)) b[AT_ONCE];
    decltype(a_fetch(p, 0, rows[0], 0, true)) a[AT_ONCE][BM];
    UNROLL for (int j = 0; j < AT_ONCE; j++) {
      idx term = k + j * DEEP;
      b[j] = b_fetch(p, batch, term, lesser(n0 + col, p.last_n), term < end);
      UNROLL for (int i = 0; i < BM; i++) a[j][i] = a_fetch(p, batch, rows[i], term, term < end);
    }
    UNROLL for (int j = 0; j < AT_ONCE; j++)
      UNROLL for (int i = 0; i < BM; i++)
        UNROLL for (int l = 0; l < WB; l++) sums[i].lane[l] += a_factor(a[j][i].lane[0]) * b_factor(b[j].lane[l]);
  }

  UNROLL for (int i = 0; i < BM; i++) *(Sums*)&shares[t / ACROSS][i * BN + col] = sums[i];
  __syncthreads();
  int own = t % OUTPUTS, team = t / OUTPUTS;
  acc_t total = 0;
  if (team < TEAMS) {
    UNROLL for (int i = 0; i < DEEP; i += TEAMS) total += shares[i + team][own];
    shares[team][own] = total;
  }
  __syncthreads();
  if (!writes) return;
  UNROLL for (int i = 1; i < TEAMS; i++) total += shares[i][own];
  put(p, layer, m0 + t / BN, n0 + t % BN, extras, {(value_t)total});
}
