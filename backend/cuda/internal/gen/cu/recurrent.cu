// A block takes one sequence through all its steps, in one direction, and its threads share out the
// hidden units. Every unit reads all of the old hidden state, so that alternates between two vectors
// of the scratch. A third holds an LSTM's cell state, or a GRU's hidden state times its reset gate.

DEV float clipped(float x) { return op_min(op_max(x, -clip()), clip()); }
DEV float gate(float x) { return gate_function(clipped(x)); }
DEV float candidate(float x) { return candidate_function(clipped(x)); }

KERNEL {
  await_turn();
  idx direction = (idx)blockIdx.x / p.batch, item = (idx)blockIdx.x % p.batch;
  float* h = p.planes + (idx)blockIdx.x * PLANES * p.units;
  float* next = h + p.units;
  float* third = next + p.units;
  for (idx u = thread(); u < p.units; u += THREADS) {
    h[u] = hidden_load(p, direction, item, u).lane[0];
#ifdef LSTM
    third[u] = cell_load(p, direction, item, u).lane[0];
#endif
  }
  __syncthreads();

  for (idx taken = 0; taken < p.steps; taken++) {
    idx step = REVERSE || direction == 1 ? p.steps - 1 - taken : taken;
#ifdef LENGTHS
    if (step >= lengths_load(p, item).lane[0]) {
      for (idx u = thread(); OUTPUTS && u < p.units; u += THREADS) out_store(p, step, direction, item, u, {0.0f});
      continue;
    }
#endif
    auto data = [&](int g, idx u) { return x_load(p, step, direction, item, g * p.width + u).lane[0]; };
    auto product = [&](const float* state, int g, idx u) {
      idx column = g * p.width + u;
      float total = 0;
      for (idx k = 0; k < p.units; k++) total += state[k] * weights_load(p, direction, column / PANEL, k, column % PANEL).lane[0];
      return total;
    };
    auto sum = [&](int g, idx u) {
      float total = data(g, u) + product(h, g, u);
#ifdef PEEPHOLES
      if (g < 3) total += peepholes_load(p, direction, g * p.width + u).lane[0] * third[u];
#endif
      return total;
    };
#ifdef GRU
    for (idx u = thread(); u < p.units; u += THREADS) third[u] = gate(sum(1, u)) * h[u];
    __syncthreads();
#endif
    for (idx u = thread(); u < p.units; u += THREADS) {
#if defined(LSTM)
      float input = gate(sum(0, u)), keep = COUPLED ? 1 - input : gate(sum(2, u));
      third[u] = keep * third[u] + input * candidate(sum(3, u));
      next[u] = gate(sum(1, u)) * candidate_function(third[u]);
#elif defined(GRU)
      float n = candidate(data(2, u) + product(third, 2, u));
      next[u] = n + gate(sum(0, u)) * (h[u] - n);
#elif defined(GRU_RESET_AFTER)
      float n = candidate(data(2, u) + gate(sum(1, u)) * (product(h, 2, u) + bias_load(p, direction, u).lane[0]));
      next[u] = n + gate(sum(0, u)) * (h[u] - n);
#else
      next[u] = candidate(sum(0, u));
#endif
      if (OUTPUTS) out_store(p, step, direction, item, u, {next[u]});
    }
    __syncthreads();
    float* old = h;
    h = next;
    next = old;
  }

  idx last = OUTPUTS ? p.steps : 0;
  for (idx u = thread(); u < p.units; u += THREADS) {
    out_store(p, last, direction, item, u, {h[u]});
#ifdef LSTM
    out_store(p, last + 1, direction, item, u, {third[u]});
#endif
  }
}
