import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.js'],
    testTimeout: 60_000,
    // Node loads the built package itself, as it does for users and for the tests' workers.
    server: { deps: { external: [/\/dist\//] } },
  },
});
