// What only Windows has: NVIDIA's DLLs, files that cannot be removed while in use, and its console.
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { Task } from '../../dist/base/task.js';
import { searchForNvcc } from '../../dist/compiler/nvidia/nvcc/search.js';
import { searchForNvrtc } from '../../dist/compiler/nvidia/search.js';
import { runProgram, scratchPath } from '../../dist/compiler/programs.js';
import { parseParameters } from '../../dist/compiler/signatures/signature.js';
import { COMMAND, run } from '../cli/command.js';
import { touch, writeHeaders } from '../cuda/toolkit-files.js';
import { standInEnv } from '../drivers/cuda-stand-in.js';
import { runChild, startNode } from '../support/child.js';
import { NVRTC } from '../support/nvidia-compilers.js';
import { linkPackageInto, ROOT } from '../support/package.js';
import { scratchFolder } from '../support/scratch.js';
import { onWindows } from '../support/systems.js';

const underWine = process.env.OFFLOAD_TEST_WINE !== undefined;

afterEach(() => vi.unstubAllEnvs());

describe.runIf(onWindows)('on Windows', () => {
  test.each([
    ['long n', 'int32'],
    ['long unsigned int n', 'uint32'],
    ['const unsigned long* x', 'uint32'],
    ['ulong', 'uint32'],
    ['long2* x', 'int32'],
    ['wchar_t', 'uint16'],
    ['long long n', 'int64'],
    ['long unsigned long', 'uint64'],
    ['size_t n', 'uint64'],
    ['int64_t* x', 'int64'],
  ])('params reads %s as %s', (text, scalar) => {
    expect(parseParameters([text])).toMatchObject([{ scalar }]);
  });

  test.each([
    ['CUDA_PATH', '', 'bin', 12, 'include'],
    ['CUDA_PATH', '', 'bin/x64', 13, 'include'],
    ['PATH', 'bin', 'bin', 12, 'include'],
    [
      'ProgramFiles',
      '',
      'NVIDIA GPU Computing Toolkit/CUDA/v12.6/bin',
      12,
      'NVIDIA GPU Computing Toolkit/CUDA/v12.6/include',
    ],
    ['CONDA_PREFIX', '', 'Library/bin', 12, 'Library/include'],
    [
      'VIRTUAL_ENV',
      '',
      'Lib/site-packages/nvidia/cu13/bin/x86_64',
      13,
      'Lib/site-packages/nvidia/cu13/include',
    ],
  ])(
    '%s, with "%s" added, leads to NVRTC in %s, and to its headers',
    (variable, within, folder, major, include) => {
      const root = scratchFolder();
      for (const name of ['CUDA_PATH', 'PATH', 'OFFLOAD_NVRTC_LIBRARY']) vi.stubEnv(name, '');
      for (const name of ['ProgramFiles', 'LOCALAPPDATA']) vi.stubEnv(name, scratchFolder());
      vi.stubEnv(variable, join(root, within));
      const library = touch(join(root, folder, `nvrtc64_${major}0_0.dll`));
      touch(join(root, folder, `nvrtc64_${major}0_0.alt.dll`));
      writeHeaders(join(root, include), major);
      expect(searchForNvrtc().installations).toMatchObject([{ library, missingHeaders: [] }]);
    },
  );

  test('nvcc is sought on the PATH, then under CUDA_PATH, then in the newest toolkit', () => {
    const root = scratchFolder();
    const toolkits = ['v13.0', 'v12.6'].map((name) => `NVIDIA GPU Computing Toolkit/CUDA/${name}`);
    const expected = ['path', 'named', ...toolkits].map((name) =>
      touch(join(root, name, 'bin/nvcc.exe')),
    );
    vi.stubEnv('PATH', join(root, 'path/bin')).stubEnv('CUDA_PATH', join(root, 'named'));
    vi.stubEnv('ProgramFiles', root).stubEnv('CUDA_HOME', '').stubEnv('OFFLOAD_NVCC', '');
    expect(searchForNvcc().installations.map(({ library }) => library)).toEqual(expected);
  });

  test.each([
    ['output.ptx', 'a\nb\n'],
    ['output.cubin', 'a\r\nb\r\n'],
  ])("a compiler's log loses its CRs, and %s is read as %j", async (output, expected) => {
    const folder = scratchPath();
    const program = String.raw`process.stderr.write('x\r\n');
      fs.writeFileSync(process.argv[1], 'a\r\nb\r\n');`;
    const command = [process.execPath, '-e', program, `${folder}/${output}`];
    const made = await new Task(runProgram(command, { folder, inputs: [], output })).promise;
    expect([made.log, String(Buffer.from(made.output))]).toEqual(['x\n', expected]);
  });

  test('a module is a file only while it is loaded, or until the next process', async () => {
    const TEMP = scratchFolder();
    const env = { TEMP, TMP: TEMP };
    const program = `
      import { getDevice, registerModule } from 'gpu-offload';
      await getDevice('cpu').load(registerModule('__global__ void k() {}'));
      console.log('loaded');
      process.stdin.resume().on('end', () => getDevice('cpu').shutdown());`;
    async function load() {
      const { child, ended } = startNode(['--input-type=module', '-e', program], { env });
      await once(child.stdout, 'data');
      return { child, ended, files: readdirSync(TEMP) };
    }
    const killed = await load();
    const alive = await load();
    expect(alive.files).toHaveLength(2);
    killed.child.kill();
    await killed.ended;
    const next = await load();
    expect(next.files).toHaveLength(2);
    expect(next.files).not.toContain(killed.files[0]);
    for (const { child } of [alive, next]) child.stdin.end();
    await Promise.all([alive.ended, next.ended]);
    expect(readdirSync(TEMP)).toEqual([]);
  });

  test.each(['terminate', 'exit'])('%s stops a compiler, and leaves no folder', async (way) => {
    const TEMP = scratchFolder();
    // Node stands for a compiler that never ends. It writes its process's id once it has started.
    const started = join(scratchFolder(), 'started');
    const script = touch(
      join(scratchFolder(), 'slow.cjs'),
      `require('fs').writeFileSync(${JSON.stringify(started)}, String(process.pid)); setInterval(() => {}, 1000);`,
    );
    const folder = scratchFolder();
    copyFileSync(process.execPath, join(folder, 'slow.exe'));
    const { code } = await runChild(
      async ({ Worker, load, data }) => {
        const { existsSync, readFileSync } = await load('node:fs');
        process.env.PATH = data.folder;
        process.chdir(data.cwd);
        const compile = `const { getDevice, registerModule } = require(${JSON.stringify(data.entry)});
          getDevice('cpu').load(registerModule('__global__ void never() {}'));`;
        const worker = new Worker(compile, { eval: true, execArgv: [] });
        while (!existsSync(data.started) || readFileSync(data.started).length === 0) {
          await new Promise((resolve) => setImmediate(resolve));
        }
        if (data.way === 'exit') process.exit(0);
        await worker.terminate();
      },
      {
        data: {
          way,
          started,
          folder,
          cwd: dirname(script),
          entry: join(ROOT, 'dist/entry/index.cjs'),
        },
        env: { TEMP, TMP: TEMP, CXX: 'slow slow.cjs' },
      },
    );
    expect([code, readdirSync(TEMP)]).toEqual([0, []]);
    expect(() => process.kill(Number(readFileSync(started)), 0)).toThrow('ESRCH');
  });
});

describe.runIf(underWine)("with wine's helpers", () => {
  test('nvcuda.dll is found by its name, and the addon loads in a renamed Node', () => {
    const folder = scratchFolder();
    copyFileSync(process.execPath, join(folder, 'renamed.exe'));
    copyFileSync(standInEnv.OFFLOAD_CUDA_LIBRARY, join(folder, 'nvcuda.dll'));
    const program = "console.log(require('gpu-offload').getDevice().id)";
    const env = { ...process.env, OFFLOAD_CUDA_LIBRARY: '' };
    const { stdout } = spawnSync(join(folder, 'renamed.exe'), ['-e', program], { env });
    expect(String(stdout)).toBe('cuda:0\n');
  });

  test('setup installs NVRTC where programs find it, and replaces its last install', async () => {
    const [cwd, LOCALAPPDATA] = [scratchFolder(), scratchFolder()];
    // This pip is Node, which takes the word "install" for its script.
    copyFileSync(process.execPath, join(cwd, 'pip.exe'));
    const wheel = join(cwd, 'wheels/nvidia/cu13');
    writeHeaders(join(wheel, 'include'), 13);
    mkdirSync(join(wheel, 'bin/x86_64'), { recursive: true });
    copyFileSync(NVRTC, join(wheel, 'bin/x86_64/nvrtc64_130_0.dll'));
    touch(
      join(cwd, 'install.js'),
      "require('fs').cpSync('wheels', process.argv[3], { recursive: true, filter: () => true });",
    );
    vi.stubEnv('PATH', cwd).stubEnv('CUDA_PATH', '').stubEnv('LOCALAPPDATA', LOCALAPPDATA);
    vi.stubEnv('OFFLOAD_NVRTC_LIBRARY', '');
    const found = [];
    for (let round = 0; round < 2; round++) {
      expect(await run(['setup', '--cuda', '13'], { cwd })).toMatchObject({
        status: 0,
        stderr: '',
      });
      found.push(searchForNvrtc().installations[0].library);
    }
    const folder = join(LOCALAPPDATA, 'gpu-offload', 'cuda');
    expect(found[1]).not.toBe(found[0]);
    expect(found[1].startsWith(join(folder, readFileSync(join(folder, 'current'), 'utf8')))).toBe(
      true,
    );
    expect(readdirSync(folder)).toHaveLength(2);
  });

  // Windows itself would give 0xc000013a.
  const UNHANDLED = 0;

  test.each([
    ['a program whose kernel never ends', [], '', UNHANDLED, /^$/],
    ['a program that listens for it', [], "process.on('SIGINT', () => process.exit(9));", 9, /^$/],
    ['a profiled program, with its report', [COMMAND, 'profile'], '', 130, /^ +2 .* forever/m],
  ])('Ctrl-C ends %s', (_, command, listener, expected, report) => {
    const cwd = scratchFolder();
    linkPackageInto(cwd);
    const program = `
      import { writeFileSync } from 'node:fs';
      import { getDevice, registerModule } from 'gpu-offload';
      ${listener}
      const module = registerModule('__global__ void forever(volatile int* x) { while (*x == 0) {} }');
      // A first launch waits for the kernel to load. The second is issued before the call returns.
      await getDevice('cpu').launch(module.kernel('forever'), 1, Int32Array.of(1));
      getDevice('cpu').launch(module.kernel('forever'), 1, new Int32Array(1));
      writeFileSync('ready', '');`;
    const words = [process.execPath, ...command, touch(join(cwd, 'main.mjs'), program)];
    const line = words.map((word) => `"${word}"`).join(' ');
    const { status, stderr } = spawnSync('console.exe', ['ready', line], { cwd, timeout: 30_000 });
    expect([status, String(stderr)]).toEqual([expected, expect.stringMatching(report)]);
  });
});
