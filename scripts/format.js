// Lays out every file with Prettier and clang-format.
import { cppFiles, requirePrograms, run } from './project.js';
import { installDependencies } from './targets.js';

requirePrograms('Formatting', 'clang-format');
installDependencies();
run('prettier', ['--write', '--list-different', '.']);
run('clang-format', ['-i', ...cppFiles()]);
