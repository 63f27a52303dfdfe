export * from '../../dist/bundle/internals.js';
