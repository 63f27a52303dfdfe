import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    // A race, an overrun or a stale read fails the run, even if the result looks right.
    env: { OFFLOAD_CHECK: 'strict' },
  },
});
