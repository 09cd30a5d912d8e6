// A product on tensor cores. A block computes a BM x BN tile, BK terms at a time, and each of its
// warps keeps WM x WN sums. The factors pass through a ring of STAGES pairs of tiles: while one
// pair is multiplied, the copies into the others are under way.
//
// A small product shares out its terms as in gemm.cu: among SLICES groups of warps, and among parts.

constexpr int WARPS_M = BM / WM, WARPS_N = BN / WN, SLICES = THREADS / 32 / (WARPS_M * WARPS_N);
constexpr int BANDS = WM / 16;  // The warps take turns at bands of 16 rows, and each has this many.

// The sums leave through shared memory, so that neighbouring threads write neighbouring results.
// The padding puts the rows that a warp stores at once in different banks.
constexpr int PADDED = BN + 8, PASSES = (SLICES * BM * PADDED * 4 + 49151) / 49152, PASS_ROWS = BM / PASSES;
constexpr int ACROSS = BN / W, DOWN = THREADS / ACROSS;  // The threads that write results.
constexpr int AT_ONCE = lesser((PASS_ROWS + DOWN - 1) / DOWN, 4);

union alignas(128) Shared {
  struct {
    Tile<BM, BK> a;
    Tile<B_TRANSPOSED ? BN : BK, B_TRANSPOSED ? BK : BN> b;
  } stages[STAGES];
  float sums[SLICES][PASS_ROWS][PADDED];
};

DEV Element b_find(const Params& p, idx batch, idx k, idx n, bool wanted) {
  constexpr int WIDTH = greater(PANEL, 1);
  if (B_TRANSPOSED) return {wanted, b_offset(p, batch, 0, n, k)};
  return {wanted, PANEL ? b_offset(p, batch, (uidx)n / WIDTH, k, (uidx)n % WIDTH) : b_offset(p, batch, 0, k, n)};
}

// Sends for the first terms of the right factor, a sector of 32 bytes at a time, while the kernel ahead still runs.
DEV void b_prefetch(const Params& p, idx batch, idx first, idx end, idx n0) {
  constexpr int TERMS = 2 * STAGES * BK, SECTOR = 2 * PER_CHUNK, RUN = (B_TRANSPOSED ? TERMS : BN) / SECTOR;
#pragma unroll 1
  for (int i = thread(); i < TERMS * BN / SECTOR; i += THREADS) {
    int along = i % RUN * SECTOR, other = i / RUN;
    idx k = first + (B_TRANSPOSED ? along : other), n = n0 + (B_TRANSPOSED ? other : along);
    Element e = b_find(p, batch, k, n, k < end && n < p.n);
    if (e.present) prefetch(p.b + e.offset);
  }
}

// Applies the epilogue to the sums of one pass, which start at the row top and the column n0.
DEV void write_pass(const Params& p, Shared& shared, idx layer, idx top, idx n0) {
  int col = thread() % ACROSS * W;
  idx count = n0 + col < p.n ? lesser(p.m - top, (idx)PASS_ROWS) : 0;
#pragma unroll 1
  for (int first = thread() / ACROSS; first < count; first += AT_ONCE * DOWN) {
    Extras extras[AT_ONCE];
    UNROLL for (int i = 0; i < AT_ONCE; i++)
      if (first + i * DOWN < count) extras[i] = fetch(p, layer, top + first + i * DOWN, n0 + col);
    UNROLL for (int i = 0; i < AT_ONCE; i++) {
      int row = first + i * DOWN;
      if (row >= count) break;
      Values total = *(Values*)&shared.sums[0][row][col];
      UNROLL for (int s = 1; s < SLICES; s++) {
        Values more = *(Values*)&shared.sums[s][row][col];
        UNROLL for (int l = 0; l < W; l++) total.lane[l] += more.lane[l];
      }
      put(p, layer, top + row, n0 + col, extras[i], total);
    }
  }
}

KERNEL {
  __shared__ Shared shared;
  int warp = thread() / 32, slice = warp / (WARPS_M * WARPS_N) % SLICES;
  int own_row = warp / WARPS_N % WARPS_M * 16, own_col = warp % WARPS_N * WN;

  // Neighbouring blocks go along the shorter side, so that the larger factor is read from memory once.
  idx block = blockIdx.x, layer = block / p.tiles_m / p.tiles_n, batch = layer % p.batches;
  idx m0 = (p.m > p.n ? block / p.tiles_n : block) % p.tiles_m * BM;
  idx n0 = (p.m > p.n ? block : block / p.tiles_m) % p.tiles_n * BN;
  idx first = layer / p.batches * p.part, end = lesser(first + p.part, p.k);

  // Each call makes one batch of copies, which is empty past the last term.
  auto request = [&](int stage, idx k0) {
    if (k0 < end) {
      fill<WHOLE_A>(shared.stages[stage].a, p.a, [&](int row, int term) {
        bool present = m0 + row < p.m && k0 + term < end;
        idx offset = a_find(p, batch, a_row(p, lesser(m0 + row, p.m - 1)), k0 + term, present);
        return Element{present, offset};
      });
      fill<WHOLE_B>(shared.stages[stage].b, p.b, [&](int row, int column) {
        idx k = k0 + (B_TRANSPOSED ? column : row), n = n0 + (B_TRANSPOSED ? row : column);
        return b_find(p, batch, k, n, k < end && n < p.n);
      });
    }
    cp_async_commit();
  };

  if (m0 == 0) b_prefetch(p, batch, first, end, n0);
  await_turn();
#pragma unroll 1
  for (int stage = 0; stage < STAGES - 1; stage++) request(stage, first + stage * BK);

  float sums[BANDS][WN / 8][4] = {};
  int stage = 0;
#pragma unroll 1
  for (idx k0 = first; k0 < end; k0 += BK) {
    cp_async_wait<STAGES - 2>();
    __syncthreads();  // Now this stage is complete, and no warp still reads the one before it.
    auto& tiles = shared.stages[stage];
    UNROLL for (int step = 0; step < BK / SLICES; step += STEP) {
      int k = slice * (BK / SLICES) + step;
      Quad left[BANDS], right[WN / 16];
      UNROLL for (int i = 0; i < BANDS; i++) left[i] = load_left(tiles.a, own_row + i * WARPS_M * 16, k);
      UNROLL for (int j = 0; j < WN / 16; j++) {
        if constexpr (B_TRANSPOSED) right[j] = load_right_transposed(tiles.b, k, own_col + j * 16);
        else right[j] = load_right<false>(tiles.b, k, own_col + j * 16);
      }
      // The next copies are started while the first fragments are on their way.
      if (step == 0) request(stage == 0 ? STAGES - 1 : stage - 1, k0 + (STAGES - 1) * BK);
      UNROLL for (int i = 0; i < BANDS; i++)
        UNROLL for (int j = 0; j < WN / 16; j++) multiply(sums[i][2 * j], sums[i][2 * j + 1], left[i], right[j]);
    }
    stage = stage == STAGES - 1 ? 0 : stage + 1;
  }

#pragma unroll 1
  for (int pass = 0; pass < PASSES; pass++) {
    __syncthreads();
    UNROLL for (int i = 0; i < BANDS; i++) {
      if (i / (BANDS / PASSES) != pass) continue;
      int row = own_row + i % (BANDS / PASSES) * WARPS_M * 16 + group();
      UNROLL for (int j = 0; j < WN / 8; j++)
        UNROLL for (int half = 0; half < 2; half++)
          *(Vec<float, 2>*)&shared.sums[slice][row + 8 * half][own_col + 8 * j + 2 * place()] = {sums[i][j][2 * half], sums[i][j][2 * half + 1]};
    }
    __syncthreads();
    write_pass(p, shared, layer, m0 + pass * PASS_ROWS, n0);
  }
}
