// Attention on tensor cores, with a running softmax as in attention.cu (the method of Dao,
// "FlashAttention-2", 2023). Each warp has BANDS bands of 16 queries, which stay in its registers. The
// block takes KEYS keys at a time. Their values are copied while they are scored, and the next keys
// are copied while the values are summed.
//
// The scores never leave the registers either: the sums of one mma are laid out so that, once
// rounded, they are the left factor of the next. Heads are padded with zeros to DEPTH terms, and a
// block computes WIDTH columns of the result.

constexpr int QUERIES = THREADS / 32 * BANDS * 16;

// What a thread keeps of one band. Its queries are those of the rows group and group + 8.
struct Band {
  Quad queries[DEPTH / STEP];
  float top[2];    // The greatest score so far.
  float total[2];  // This thread's share of the sum of the weights.
  float sums[WIDTH / 8][4];
};

DEV Quad load_queries(const Params& p, idx batch, idx m0, idx d0) {
  Quad q;
  UNROLL for (int i = 0; i < 4; i++) {
    idx m = m0 + group() + i % 2 * 8, d = d0 + i / 2 * PER_CHUNK + place() * (PER_CHUNK / 4);
    decltype(q_load(p, 0, 0, 0)) x = {};
    if (m < p.m && d < p.d) x = q_load(p, batch, m, d);
    q.word[i] = TF32 ? cvt_tf32(x.lane[0]) : round_pair(x.lane[0], x.lane[TF32 ? 0 : 1]);
  }
  return q;
}

// Combines x across the four threads that share a row.
template <class Combine> DEV float across_row(float x, Combine combine) {
  x = combine(x, __shfl_xor_sync(~0u, x, 1));
  return combine(x, __shfl_xor_sync(~0u, x, 2));
}

DEV float fast_exp(float x) { return ex2(x * 1.44269504f); }

// A row whose softmax is NaN may have to weigh its values by 0 in the end, so NaN is kept out of its
// sums. Its total still becomes NaN.
DEV float for_sums(float weight) { return ZERO_NAN ? fmax(weight, 0.0f) : weight; }

// Turns the scores of the keys from n0 into weights, and scales down what the band has summed so far.
DEV void weigh(const Params& p, Band& band, float (&scores)[KEYS / 8][4], idx batch, idx m0, idx n0) {
  UNROLL for (int half = 0; half < 2; half++) {
    idx m = lesser(m0 + group() + 8 * half, p.m - 1);
    float best = band.top[half];
    UNROLL for (int i = 0; i < KEYS / 4; i++) {
      float& score = scores[i / 2][2 * half + i % 2];
      idx n = n0 + i / 2 * 8 + 2 * place() + i % 2;
      score = n < p.n ? masked(p, batch, m, n, score * scale()) : minus_infinity();
      best = fmax(best, score);
    }
    best = across_row(best, [](float a, float b) { return fmax(a, b); });
    float centre = best == minus_infinity() ? 0 : best;  // All is masked so far.
    float fade = fast_exp(band.top[half] - centre);
    band.top[half] = best;
    band.total[half] *= fade;
    UNROLL for (int i = 0; i < WIDTH / 4; i++) band.sums[i / 2][2 * half + i % 2] *= for_sums(fade);
    UNROLL for (int i = 0; i < KEYS / 4; i++) {
      float& score = scores[i / 2][2 * half + i % 2];
      float weight = fast_exp(score - centre);
      band.total[half] += weight;
      score = for_sums(weight);
    }
  }
}

// Returns the weights of STEP keys from the given one, as a left factor.
DEV Quad left_factor(const float (&weights)[KEYS / 8][4], int key) {
  const float(&w)[4] = weights[key / 8];
  if (TF32) return {cvt_tf32(w[0]), cvt_tf32(w[2]), cvt_tf32(w[1]), cvt_tf32(w[3])};
  const float(&next)[4] = weights[key / 8 + 1];
  return {round_pair(w[0], w[1]), round_pair(w[2], w[3]), round_pair(next[0], next[1]), round_pair(next[2], next[3])};
}

DEV void write_band(const Params& p, const Band& band, idx batch, idx m0, idx e0) {
  UNROLL for (int half = 0; half < 2; half++) {
    float total = across_row(band.total[half], [](float a, float b) { return a + b; });
    float factor = p.n == 0 || (ZERO_NAN && !(total > 0)) ? 0 : 1 / total;
    idx m = m0 + group() + 8 * half;
    UNROLL for (int j = 0; j < WIDTH / 8; j++) {
      idx e = e0 + 8 * j + 2 * place();
      if (m < p.m && e < p.e) out_store(p, batch, m, e, {band.sums[j][2 * half] * factor, band.sums[j][2 * half + 1] * factor});
    }
  }
}

struct alignas(128) Shared {
  Tile<KEYS, DEPTH> keys;
  Tile<KEYS, WIDTH> values;
};

KERNEL {
  __shared__ Shared shared;
  idx block = blockIdx.x, batch = block / p.tiles_m / p.tiles_e;
  idx m0 = block % p.tiles_m * QUERIES + thread() / 32 * BANDS * 16, e0 = block / p.tiles_m % p.tiles_e * WIDTH;
  bool busy = m0 < p.m;  // A warp without queries only copies.

  auto request_keys = [&](idx n0) {
    fill<WHOLE_K>(shared.keys, p.k, [&](int key, int d) { return Element{n0 + key < p.n && d < p.d, k_offset(p, batch, n0 + key, d)}; });
    cp_async_commit();
  };
  auto request_values = [&](idx n0) {
    fill<WHOLE_V>(shared.values, p.v, [&](int key, int e) {
      return Element{n0 + key < p.n && e0 + e < p.e, v_offset(p, batch, n0 + key, e0 + e)};
    });
    cp_async_commit();
  };

  await_turn();
  if (p.n > 0) request_keys(0);
  Band bands[BANDS] = {};
  UNROLL for (int b = 0; b < BANDS; b++) {
    bands[b].top[0] = bands[b].top[1] = minus_infinity();
    UNROLL for (int d = 0; d < DEPTH; d += STEP) bands[b].queries[d / STEP] = load_queries(p, batch, m0 + 16 * b, d);
  }

#pragma unroll 1
  for (idx n0 = 0; n0 < p.n; n0 += KEYS) {
    cp_async_wait<0>();
    __syncthreads();  // The keys are here, and no warp still reads the last values.
    request_values(n0);
    float scores[BANDS][KEYS / 8][4] = {};
    if (busy) {
      UNROLL for (int d = 0; d < DEPTH; d += STEP) {
        UNROLL for (int j = 0; j < KEYS / 16; j++) {
          Quad keys = load_right_transposed(shared.keys, d, 16 * j);
          UNROLL for (int b = 0; b < BANDS; b++) multiply(scores[b][2 * j], scores[b][2 * j + 1], bands[b].queries[d / STEP], keys);
        }
      }
    }

    cp_async_wait<0>();
    __syncthreads();  // The values are here, and no warp still reads the keys.
    if (n0 + KEYS < p.n) request_keys(n0 + KEYS);
    if (!busy) continue;
    UNROLL for (int b = 0; b < BANDS; b++) weigh(p, bands[b], scores[b], batch, m0 + 16 * b, n0);
    UNROLL for (int key = 0; key < KEYS; key += STEP) {
      Quad weights[BANDS];
      UNROLL for (int b = 0; b < BANDS; b++) weights[b] = left_factor(scores[b], key);
      UNROLL for (int j = 0; j < WIDTH / 16; j++) {
        Quad values = load_right<true>(shared.values, key, 16 * j);
        UNROLL for (int b = 0; b < BANDS; b++) multiply(bands[b].sums[2 * j], bands[b].sums[2 * j + 1], weights[b], values);
      }
    }
  }
  UNROLL for (int b = 0; b < BANDS; b++) write_band(p, bands[b], batch, m0 + 16 * b, e0);
}
