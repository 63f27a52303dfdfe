// Loads a copy of the package that counts as a thread of its own, and that can be made to die at any
// write to shared state. From then on, as with worker.terminate(), nothing that it does has an effect.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { compileFunction } from 'node:vm';
import { addon } from '../../../dist/native/addon.js';

const require = createRequire(import.meta.url);
const DIST = fileURLToPath(new URL('../../../dist', import.meta.url));
/** Files with no tie to a thread, which every copy can share. */
const STATELESS =
  /^(?:kernels\/(?:cpu|cuda|images|cache|signature|source)|native\/(?:errors|options|task|digest|package-root)|tools\/site)/;
const READS_ONLY = new Set([
  'addressOf',
  'viewHeap',
  'namedWords',
  'isThreadAlive',
  'loadedManifests',
]);

export const DEATH = new Error('This thread is dead.');

const compiled = new Map();

function compile(path) {
  if (!compiled.has(path)) {
    const ts = require('typescript');
    const compilerOptions = { module: ts.ModuleKind.CommonJS, target: ts.ScriptTarget.ES2023 };
    const { outputText } = ts.transpileModule(readFileSync(path, 'utf8'), { compilerOptions });
    compiled.set(
      path,
      compileFunction(outputText, ['exports', 'require', 'Atomics'], { filename: path }),
    );
  }
  return compiled.get(path);
}

export class Mortal {
  isDead = false;
  #writesLeft = Infinity;
  #thread;
  #modules = new Map();
  #arrays = new WeakMap();
  #proxies = new WeakMap();
  #atomics = Object.fromEntries(
    ['load', 'store', 'add', 'exchange', 'compareExchange'].map((name) => [
      name,
      (proxy, ...args) => {
        if (name !== 'load') this.#write();
        return Atomics[name](this.#arrays.get(proxy), ...args);
      },
    ]),
  );
  #died = deferred();

  constructor() {
    this.#modules.set(join(DIST, 'native/addon.js'), { addon: this.#guardAddon() });
    this.offload = this.#load(join(DIST, 'index.js'));
  }

  /** Resolves at its death. */
  get death() {
    return this.#died.promise;
  }

  dieAfter(writes) {
    this.#writesLeft = writes;
  }

  die() {
    if (this.isDead) return;
    this.isDead = true;
    addon.detachThread(this.#thread);
    this.#died.resolve();
  }

  #write() {
    if (this.#writesLeft-- === 0) this.die();
    if (this.isDead) throw DEATH;
  }

  #guardAddon() {
    const whileAlive = (argument) =>
      typeof argument === 'function' ? (...args) => this.isDead || argument(...args) : argument;
    const guard =
      (name) =>
      (...args) => {
        if (!READS_ONLY.has(name) || this.isDead) this.#write();
        const result = addon[name](...args.map(whileAlive));
        if (name === 'attachThread') this.#thread = result;
        return result;
      };
    return Object.fromEntries(Object.keys(addon).map((name) => [name, guard(name)]));
  }

  #guardArray(array) {
    if (!this.#proxies.has(array)) {
      const proxy = new Proxy(array, {
        get: (_, key) => {
          if (typeof array[key] !== 'function') return array[key];
          return (...args) => (key === 'subarray' || this.#write(), array[key](...args));
        },
        set: (_, key, value) => (this.#write(), Reflect.set(array, key, value)),
      });
      this.#proxies.set(array, proxy);
      this.#arrays.set(proxy, array);
    }
    return this.#proxies.get(array);
  }

  #load(path) {
    if (STATELESS.test(relative(DIST, path))) return require(path);
    if (this.#modules.has(path)) return this.#modules.get(path);
    const exports = {};
    this.#modules.set(path, exports);
    const requireFrom = (name) =>
      name.startsWith('.') ? this.#load(join(dirname(path), name)) : require(name);
    compile(path)(exports, requireFrom, this.#atomics);
    if (!path.endsWith('shared/heap.js')) return exports;
    const heap = Object.create(exports, {
      words: { get: () => this.#guardArray(exports.words) },
      doubles: { get: () => this.#guardArray(exports.doubles) },
    });
    this.#modules.set(path, heap);
    return heap;
  }
}

function deferred() {
  let resolve;
  const promise = new Promise((settle) => (resolve = settle));
  return { promise, resolve };
}
