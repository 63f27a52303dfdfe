// The folder that setup installs into. Each run fills a new subfolder, and then points the
// `current` link at it with one rename. So the link always names a complete install, even if runs
// are killed or overlap.
import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { hostname } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { attempt } from '../../base/attempt.js';
import { makeFolder } from '../../base/make-folder.js';
import { IS_WINDOWS } from '../../base/system.js';
import { readSetupLink, setupLink } from '../../compiler/nvidia/search.js';

/** A folder's name says which process made it. Several machines may share one home. */
const INSTALL_NAME = /^install-(.*)-(\d+)-[0-9a-f]{8}$/;
const HOST = hostname().replace(/[^\w.-]/g, '_');

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ESRCH';
  }
}

export class InstallStore {
  readonly folder: string;
  /**
   * The folder that this run installs into. It is not created here, since conda wants to create it.
   */
  readonly newInstall: string;
  readonly #link: string;

  constructor() {
    const link = setupLink();
    if (link === undefined) {
      throw new Error('This user has no home folder. Set XDG_DATA_HOME to an absolute path.');
    }
    this.#link = link;
    this.folder = dirname(link);
    this.newInstall = join(
      this.folder,
      `install-${HOST}-${process.pid}-${randomBytes(4).toString('hex')}`,
    );
    try {
      makeFolder(this.folder);
      fs.accessSync(this.folder, fs.constants.W_OK);
    } catch (error) {
      throw new Error(
        `Cannot write to ${this.folder} (${(error as Error).message}). ` +
          'Set XDG_DATA_HOME to a folder of your own, for setup and for your programs.',
        { cause: error },
      );
    }
    const found = fs.lstatSync(link, { throwIfNoEntry: false });
    if (found && !(IS_WINDOWS ? found.isFile() : found.isSymbolicLink())) {
      throw new Error(`${link} is not the link that setup keeps there. Move it away.`);
    }
  }

  get hasInstall(): boolean {
    return fs.existsSync(this.#link);
  }

  /** Makes this run's install the current one, and removes the one that it replaces. */
  commit(): void {
    const replaced = this.#current();
    // The link is first made inside the new folder, so a run that dies here leaves only that
    // folder.
    const link = join(this.newInstall, '.link');
    if (IS_WINDOWS) fs.writeFileSync(link, basename(this.newInstall));
    else fs.symlinkSync(basename(this.newInstall), link);
    fs.renameSync(link, this.#link);
    if (replaced !== undefined) this.#removeUnlessCurrent(replaced);
  }

  /** Removes the folders of this run and of runs that have ended, but never the current install. */
  tidy(): void {
    for (const name of attempt(() => fs.readdirSync(this.folder)) ?? []) {
      const [, host, pid] = INSTALL_NAME.exec(name) ?? [];
      const isOver =
        name === basename(this.newInstall) || (host === HOST && !isRunning(Number(pid)));
      if (isOver) this.#removeUnlessCurrent(name);
    }
  }

  #current(): string | undefined {
    const exists = fs.lstatSync(this.#link, { throwIfNoEntry: false }) !== undefined;
    return exists ? basename(readSetupLink(this.#link)) : undefined;
  }

  /**
   * The check cannot race: a folder whose run is over, or that was replaced, never becomes current
   * later.
   */
  #removeUnlessCurrent(name: string): void {
    // What cannot be removed now is left for the next run.
    attempt(() => {
      if (!INSTALL_NAME.test(name) || name === this.#current()) return;
      fs.rmSync(join(this.folder, name), { recursive: true, force: true });
    });
  }
}
