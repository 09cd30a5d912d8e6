// A block takes BM rows and one panel. Each of its teams has a thread for each column, and the teams take
// the panel's lines in turn, so together they read the weights as one stream.

// Returns four terms of a row of the data, from a multiple of four.
DEV Vec<float, 4> data_at(const Params& p, idx row, idx term) {
  idx first = term / GROUP * (GROUP + 8);
  auto x = x_load(p, row, ROUNDED ? first + term % GROUP : term);
  float scale = ROUNDED ? __uint_as_float(word_of(x_load(p, row, first + GROUP))) : 1;
  Vec<float, 4> terms;
  UNROLL for (int l = 0; l < 4; l++) terms.lane[l] = ROUNDED ? (int8)x.lane[l] * scale : x.lane[l];
  return terms;
}

KERNEL {
  constexpr int TEAMS = THREADS / PANEL;
  __shared__ float shares[TEAMS][BM][PANEL];
  int lane = thread() % PANEL, team = thread() / PANEL;
  idx first_row = (idx)blockIdx.x % p.tiles * BM, column = (idx)blockIdx.x / p.tiles * PANEL + lane;
  await_turn();
  idx expert = expert_of(p, first_row);

  float sums[BM] = {};
  for (idx line = team; line < p.all_lines; line += TEAMS) {
    Codes codes = read_codes(p, expert, column, line);
    UNROLL for (int r = 0; r < BM; r++) {
      float sum = 0;
      UNROLL for (int i = 0; i < PER_WORD; i += 4) {
        auto x = data_at(p, lesser(first_row + r, p.rows - 1), line * PER_WORD + i);
        UNROLL for (int l = 0; l < 4; l++) sum += x.lane[l] * centred(codes, i + l);
      }
      sums[r] += sum * codes.scale;
    }
  }

  UNROLL for (int r = 0; r < BM; r++) shares[team][r][lane] = sums[r];
  __syncthreads();
  idx row = first_row + team;  // The first teams each finish a row.
  if (team >= BM || row >= p.rows || column >= p.columns) return;
  float total = 0;
  UNROLL for (int t = 0; t < TEAMS; t++) total += shares[t][team][lane];
  put(p, 0, row, column, fetch(p, 0, row, column), {total});
}
