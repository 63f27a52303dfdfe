// Makes the API reference from the declarations that the package exports, and their doc comments.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { format, resolveConfig } from 'prettier';
import ts from 'typescript';

const inProject = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

export const API_PAGE = inProject('docs/api.md');
const ENTRIES = {
  'gpu-offload': 'lib/index.ts',
  'gpu-offload/algorithms': 'lib/algorithms/index.ts',
  'gpu-offload/profile': 'lib/profile/index.ts',
};

const parse = (path) =>
  ts.createSourceFile(path, readFileSync(path, 'utf8'), ts.ScriptTarget.Latest, true);
const declarationOf = (name, file) => file.statements.find((node) => node.name?.text === name);
const isExported = (node) => ts.getCombinedModifierFlags(node) & ts.ModifierFlags.Export;

function exportsOf(entry) {
  return parse(entry).statements.flatMap((node) => {
    if (!ts.isExportDeclaration(node)) return isExported(node) ? [node] : [];
    const source = node.moduleSpecifier.text.replace(/js$/, 'ts');
    const file = parse(join(dirname(entry), source));
    return node.exportClause.elements.map(({ name }) => declarationOf(name.text, file));
  });
}

/** The types of lib/types.ts that no entry exports, though exported ones name them. */
function helpersOf(declarations) {
  const unlisted = parse(inProject('lib/types.ts')).statements.filter(
    (node) => node.name && !declarations.some(({ name }) => name.text === node.name.text),
  );
  return unlisted.sort((a, b) => a.name.text.localeCompare(b.name.text));
}

function commentOf(node) {
  const comment = node.jsDoc?.at(-1).getText();
  if (comment === undefined) throw new Error(`This needs a doc comment: ${signatureOf(node)}`);
  return comment
    .slice('/**'.length, -'*/'.length)
    .replace(/^ *\* ?/gm, '')
    .replace(/\{@link (\w+)\}/g, (_, name) => `[\`${name}\`](#${name.toLowerCase()})`)
    .trim();
}

/** Its source, up to any body. */
function signatureOf(node) {
  const end = node.body?.pos ?? (node.members ? node.members.pos - 1 : node.end);
  const source = node.getSourceFile().text.slice(node.getStart(), end);
  return source.replace(/^export |\bapi\.|;$/g, '').trim();
}

const onOneLine = (text) =>
  text
    .replace(/\/\*\*[^]*?\*\//g, '')
    .replace(/\s+/g, ' ')
    .replace(/\( /g, '(')
    .replace(/,? \)/g, ')')
    .replace(/(: |<) ?\| /g, '$1')
    .replace(/' >/g, "'>");

function memberItems(node) {
  const members = (node.members ?? []).filter(({ name }) => name && ts.isIdentifier(name));
  return members.map((member) => {
    const fields = memberItems(member.type).filter((item) => item.includes('\n'));
    const comment = ts.isTypeLiteralNode(node) && !member.jsDoc ? [] : [commentOf(member)];
    const details = [...comment, ...fields].join('\n').replace(/^(?=.)/gm, '  ');
    return `- \`${onOneLine(signatureOf(member))}\`${details && `\\\n${details}`}`;
  });
}

function section(node) {
  const isPlain = ts.isInterfaceDeclaration(node) && !node.heritageClauses && !node.typeParameters;
  return [
    `### ${node.name.text}`,
    ...(isPlain ? [] : [`\`\`\`ts\n${signatureOf(node)}\n\`\`\``]),
    commentOf(node),
    memberItems(node).join('\n'),
  ].join('\n\n');
}

function chapter(title, declarations) {
  const ordered = declarations.toSorted(
    (a, b) => Number(ts.isFunctionDeclaration(b)) - Number(ts.isFunctionDeclaration(a)),
  );
  const links = ordered.map(({ name }) => `[${name.text}](#${name.text.toLowerCase()})`);
  return [`## ${title}`, links.join(' · '), ...ordered.map(section)];
}

export async function apiReference() {
  const entries = Object.entries(ENTRIES).map(([name, path]) => [name, exportsOf(inProject(path))]);
  const text = [
    '# API reference',
    '<!-- Written by "npm run docs" from the comments in lib/. Change those, not this page. -->',
    ...entries.flatMap(([name, declarations]) => chapter(`\`${name}\``, declarations)),
    ...chapter('Types that are not exported', helpersOf(entries.flatMap(([, list]) => list))),
  ].join('\n\n');
  return format(text, { ...(await resolveConfig(API_PAGE)), filepath: API_PAGE });
}
