// A block computes a BM x BN tile of a product, BK terms at a time. While it multiplies one pair
// of tiles in shared memory, the next pair is on its way into registers.
//
// A thread keeps TM x TN sums. Small products have too few of those to fill the device, so the
// terms are shared out as well: among SLICES groups of threads in a block, which add up their
// sums in shared memory, and among parts of p.part terms, which a second launch adds up.

typedef Vec<acc_t, 4> Four;

constexpr int ACROSS = BN / TN, DOWN = BM / TM;  // The threads of one slice.
constexpr int A_LOADS = (BM * BK / WA + THREADS - 1) / THREADS, B_LOADS = (BK * BN / WB + THREADS - 1) / THREADS;

// The sums leave through shared memory, in as many passes as it takes to fit.
constexpr int PASSES = (SLICES * BM * BN * sizeof(acc_t) + 32767) / 32768, PASS_ROWS = BM / PASSES;
constexpr int OUTPUTS = PASS_ROWS * BN / W, AT_ONCE = lesser((OUTPUTS + THREADS - 1) / THREADS, 4);
constexpr int STEP = THREADS / (BN / W);  // The rows that the threads write at a time.

// Where they take few registers, the epilogue's operands are loaded before the product.
constexpr bool EARLY = PASSES == 1 && AT_ONCE == 1;

// Rows are padded so that neighbouring ones start in different banks.
union alignas(16) Shared {
  struct { acc_t a[BM][BK + 4], b[BK][BN + 4]; } tiles[2];
  acc_t sums[SLICES][PASS_ROWS][BN + 4];
};

struct Spot { int row, col; };

// Where a thread's i-th load goes in each tile. Neighbours read neighbouring memory.
DEV Spot a_spot(int i) { return {thread() / (BK / WA) + i * (THREADS / (BK / WA)), thread() % (BK / WA) * WA}; }

DEV Spot b_spot(int i) {
  int t = thread();
  if (B_TRANSPOSED) return {t % BK, (t / BK + i * (THREADS / BK)) * WB};
  return {t / (BN / WB) + i * (THREADS / (BN / WB)), t % (BN / WB) * WB};
}

DEV bool in_a(Spot s) { return BM * BK / WA % THREADS == 0 || s.row < BM; }
DEV bool in_b(Spot s) { return BK * BN / WB % THREADS == 0 || (s.row < BK && s.col < BN); }

KERNEL {
  __shared__ Shared shared;
  int t = thread(), slice = t / (ACROSS * DOWN), across = t % ACROSS, down = t / ACROSS % DOWN;
  idx block = blockIdx.x, layer = block / p.tiles_m / p.tiles_n, batch = layer % p.batches;
  idx m0 = block % p.tiles_m * BM, n0 = block / p.tiles_m % p.tiles_n * BN;
  idx first = layer / p.batches * p.part, end = lesser(first + p.part, p.k);

  // Rows and columns past the edge repeat the last one, and their sums are dropped.
  Row rows[A_LOADS];
  UNROLL for (int i = 0; i < A_LOADS; i++) rows[i] = a_row(p, lesser(m0 + a_spot(i).row, p.m - 1));
  decltype(a_fetch(p, 0, rows[0], 0, true)) next_a[A_LOADS];
  decltype(b_fetch(p, 0, 0, 0, true)) next_b[B_LOADS];
  auto request = [&](idx k0) {
    UNROLL for (int i = 0; i < B_LOADS; i++) {
      Spot s = b_spot(i);
      next_b[i] = b_fetch(p, batch, k0 + s.row, lesser(n0 + s.col, p.last_n), in_b(s) && k0 + s.row < end);
    }
    UNROLL for (int i = 0; i < A_LOADS; i++) {
      Spot s = a_spot(i);
      next_a[i] = a_fetch(p, batch, rows[i], k0 + s.col, in_a(s) && k0 + s.col < end);
    }
  };

  int col = t % (BN / W) * W;
  Extras extras[AT_ONCE];
  auto rows_below = [&](idx top) { return n0 + col < p.n ? lesser(p.m - top, (idx)PASS_ROWS) : 0; };
  auto request_extras = [&](idx top, int row) {
    UNROLL for (int i = 0; i < AT_ONCE; i++)
      if (row + i * STEP < rows_below(top)) extras[i] = fetch(p, layer, top + row + i * STEP, n0 + col);
  };

  b_prefetch(p, batch, first, end, n0);
  await_turn();
  request(first);
  if (EARLY) request_extras(m0, t / (BN / W));
  acc_t sums[TM][TN] = {};
  int turn = 0;
  for (idx k0 = first; k0 < end; k0 += BK, turn ^= 1) {
    auto& tile = shared.tiles[turn];
    UNROLL for (int i = 0; i < B_LOADS; i++) {
      Vec<acc_t, WB> b;
      UNROLL for (int l = 0; l < WB; l++) b.lane[l] = b_factor(next_b[i].lane[l]);
      if (Spot s = b_spot(i); in_b(s)) *(Vec<acc_t, WB>*)&tile.b[s.row][s.col] = b;
    }
    UNROLL for (int i = 0; i < A_LOADS; i++) {
      Vec<acc_t, WA> a;
      UNROLL for (int l = 0; l < WA; l++) a.lane[l] = a_factor(next_a[i].lane[l]);
      if (Spot s = a_spot(i); in_a(s)) *(Vec<acc_t, WA>*)&tile.a[s.row][s.col] = a;
    }
    request(k0 + BK);  // Before the barrier, or the compiler would put these loads off.
    __syncthreads();

    UNROLL for (int step = 0; step < BK / SLICES; step += 4) {
      int k = slice * (BK / SLICES) + step;
      Four a[TM];
      UNROLL for (int i = 0; i < TM; i++) a[i] = *(Four*)&tile.a[down + i * DOWN][k];
      UNROLL for (int l = 0; l < 4; l++) {
        Four b[TN / 4];
        UNROLL for (int j = 0; j < TN / 4; j++) b[j] = *(Four*)&tile.b[k + l][(across + j * ACROSS) * 4];
        UNROLL for (int i = 0; i < TM; i++)
          UNROLL for (int j = 0; j < TN; j++) sums[i][j] += a[i].lane[l] * b[j / 4].lane[j % 4];
      }
    }
  }

#pragma unroll 1
  for (int pass = 0; pass < PASSES; pass++) {
    __syncthreads();
    UNROLL for (int i = 0; i < TM; i++) {
      if (i / (TM / PASSES) != pass) continue;
      UNROLL for (int j = 0; j < TN; j += 4)
        *(Four*)&shared.sums[slice][down + i % (TM / PASSES) * DOWN][across * 4 + j * ACROSS] =
            {sums[i][j], sums[i][j + 1], sums[i][j + 2], sums[i][j + 3]};
    }
    __syncthreads();

    idx top = m0 + pass * PASS_ROWS, count = rows_below(top);
#pragma unroll 1
    for (int row = t / (BN / W); row < count; row += AT_ONCE * STEP) {
      if (!EARLY) request_extras(top, row);
      UNROLL for (int i = 0; i < AT_ONCE; i++) {
        if (row + i * STEP >= count) break;
        auto total = *(Vec<acc_t, W>*)&shared.sums[0][row + i * STEP][col];
        UNROLL for (int s = 1; s < SLICES; s++) {
          auto more = *(Vec<acc_t, W>*)&shared.sums[s][row + i * STEP][col];
          UNROLL for (int l = 0; l < W; l++) total.lane[l] += more.lane[l];
        }
        Values v;
        UNROLL for (int l = 0; l < W; l++) v.lane[l] = (value_t)total.lane[l];
        put(p, layer, top + row + i * STEP, n0 + col, extras[i], v);
      }
    }
  }
}
