// Attention with a running softmax, so that no matrix of scores is stored. A block takes the
// keys a tile at a time, and each of its warps has ROWS queries. A lane scores KEYS / 32 keys of a
// tile, and then sums CHUNK / 32 columns of the values. Heads wider than CHUNK are scored in
// several steps, and their columns are shared among blocks.

typedef Vec<value_t, 4> Four;
typedef Vec<value_t, W> Piece;

constexpr int QUERIES = THREADS / 32 * ROWS, SCORES = KEYS / 32, COLUMNS = CHUNK / 32;
constexpr int ACROSS = CHUNK / W, DOWN = THREADS / ACROSS;  // The threads that load a tile.

KERNEL {
  __shared__ Four queries[QUERIES][CHUNK / 4], weights[QUERIES][KEYS / 4];
  __shared__ Four tile[KEYS][CHUNK / 4 + 1];  // Keys, then values.
  int t = thread(), lane = t % 32, own = t / 32 * ROWS, down = t / ACROSS, across = t % ACROSS;
  idx block = blockIdx.x, batch = block / p.tiles_m / p.tiles_e;
  idx m0 = block % p.tiles_m * QUERIES, e0 = block / p.tiles_m % p.tiles_e * CHUNK;
  bool busy = m0 + own < p.m;

  value_t top[ROWS], total[ROWS] = {}, sums[ROWS][COLUMNS] = {};
  value_t unweighted[COLUMNS] = {};  // The sums for weights of 0: NaN if a value is not finite.
  UNROLL for (int r = 0; r < ROWS; r++) top[r] = minus_infinity();
  await_turn();

  for (idx n0 = 0; n0 < p.n; n0 += KEYS) {
    Piece values[KEYS / DOWN];
    UNROLL for (int i = 0; i < KEYS / DOWN; i++) {
      idx n = n0 + down + i * DOWN, e = e0 + across * W;
      values[i] = n < p.n && e < p.e ? v_load(p, batch, n, e) : Piece{};
    }
    value_t scores[ROWS][SCORES] = {};

    for (idx d0 = 0; d0 < p.d; d0 += CHUNK) {
      idx d = d0 + across * W;
      Piece keys[KEYS / DOWN];
      UNROLL for (int i = 0; i < KEYS / DOWN; i++) {
        idx n = n0 + down + i * DOWN;
        keys[i] = n < p.n && d < p.d ? k_load(p, batch, n, d) : Piece{};
      }
      __syncthreads();
      if (n0 == 0 || p.d > CHUNK)
        UNROLL for (int i = 0; i < (QUERIES + DOWN - 1) / DOWN; i++)
          if (int row = down + i * DOWN; row < QUERIES)
            ((Piece*)queries[row])[across] = m0 + row < p.m && d < p.d ? q_load(p, batch, m0 + row, d) : Piece{};
      UNROLL for (int i = 0; i < KEYS / DOWN; i++) ((Piece*)tile[down + i * DOWN])[across] = keys[i];
      __syncthreads();
      if (!busy) continue;
#pragma unroll 4
      for (int j = 0; j < CHUNK / 4; j++) {
        Four k[SCORES];
        UNROLL for (int s = 0; s < SCORES; s++) k[s] = tile[lane + 32 * s][j];
        UNROLL for (int r = 0; r < ROWS; r++) {
          Four q = queries[own + r][j];
          UNROLL for (int l = 0; l < 4; l++)
            UNROLL for (int s = 0; s < SCORES; s++) scores[r][s] += q.lane[l] * k[s].lane[l];
        }
      }
    }
    __syncthreads();
    UNROLL for (int i = 0; i < KEYS / DOWN; i++) ((Piece*)tile[down + i * DOWN])[across] = values[i];

    UNROLL for (int r = 0; r < ROWS; r++) {
      value_t best = top[r];
      UNROLL for (int s = 0; s < SCORES; s++) {
        idx m = lesser(m0 + own + r, p.m - 1), n = n0 + lane + 32 * s;
        scores[r][s] = n < p.n ? masked(p, batch, m, n, scores[r][s] * scale()) : minus_infinity();
        best = fmax(best, scores[r][s]);
      }
      UNROLL for (int mask = 16; mask > 0; mask /= 2) best = fmax(best, __shfl_xor_sync(~0u, best, mask));
      value_t centre = best == minus_infinity() ? 0 : best;  // All is masked so far.
      value_t fade = exp(top[r] - centre);
      top[r] = best;
      total[r] *= fade;
      UNROLL for (int c = 0; c < COLUMNS; c++) sums[r][c] *= fade;
      UNROLL for (int s = 0; s < SCORES; s++) {
        value_t weight = exp(scores[r][s] - centre);
        total[r] += weight;
        ((value_t*)weights[own + r])[lane + 32 * s] = weight;
      }
    }
    __syncthreads();
    if (!busy) continue;
#pragma unroll 4
    for (int j = 0; j < KEYS / 4; j++) {
      Vec<value_t, COLUMNS> v[4];
      UNROLL for (int l = 0; l < 4; l++) v[l] = ((Vec<value_t, COLUMNS>*)tile[4 * j + l])[lane];
      if (ZERO_NAN)
        UNROLL for (int l = 0; l < 4; l++)
          UNROLL for (int c = 0; c < COLUMNS; c++) unweighted[c] += 0 * v[l].lane[c];
      UNROLL for (int r = 0; r < ROWS; r++) {
        Four weight = weights[own + r][j];
        UNROLL for (int l = 0; l < 4; l++)
          UNROLL for (int c = 0; c < COLUMNS; c++) sums[r][c] += weight.lane[l] * v[l].lane[c];
      }
    }
  }

  UNROLL for (int r = 0; r < ROWS; r++) {
    UNROLL for (int mask = 16; mask > 0; mask /= 2) total[r] += __shfl_xor_sync(~0u, total[r], mask);
    bool zero = p.n == 0 || (ZERO_NAN && !(total[r] > 0));
    UNROLL for (int c = 0; c < COLUMNS; c++)
      if (idx m = m0 + own + r, e = e0 + lane * COLUMNS + c; m < p.m && e < p.e)
        out_store(p, batch, m, e, {zero ? unweighted[c] : sums[r][c] / total[r]});
  }
}
