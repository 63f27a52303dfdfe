// Ways to damage PTX. Most keep it close to sound, so that they get past the parser.
import fc from 'fast-check';

const TOKEN = /\.?[\w$%]+|\S/g;
const EDGES = ['0', '-1', '31', '33', '64', '4294967295', '0x8000000000000000', '0f7FC00000', '_'];
const CHARACTERS = [...'{}[]();,.:%@!|<>+-"/*\\\n 09azé\0'];

/** The text without its comments, where damage would do nothing. */
export const withoutComments = (ptx) => ptx.replace(/\/\/.*/g, '');

/** Tokens of one kind can often stand in for each other. */
const kindOf = (token) =>
  /^(?:[.%$]|\d|\w)/
    .exec(token)?.[0]
    .replace(/\d/, '0')
    .replace(/[a-z_]/i, 'a');

/** An arbitrary edit of this text: where it starts, where it ends, and what goes there. */
function edits(ptx) {
  const spans = (pattern) =>
    Array.from(ptx.matchAll(pattern), ({ 0: text, index }) => ({
      text,
      start: index,
      end: index + text.length,
    }));
  const anyOf = (items) => fc.noBias(fc.nat(items.length - 1)).map((at) => items[at]);
  const replace = (places, texts) =>
    fc.tuple(anyOf(places), anyOf(texts)).map(([place, text]) => ({ ...place, text }));
  const textsOf = (some) => [...new Set(some.map(({ text }) => text))];

  const [tokens, lines] = [spans(TOKEN), spans(/\S.*/g)];
  const alike = ['.', '%', '$', '0', 'a'].map((kind) =>
    tokens.filter(({ text }) => kindOf(text) === kind),
  );
  return fc.oneof(
    ...alike.map((some) => replace(some, textsOf(some))),
    replace(tokens, textsOf(tokens)),
    replace(tokens, ['']),
    replace(spans(/(?<=[ +[])(?:\d+|%r\w+)/g), EDGES),
    replace(lines, textsOf(lines)),
    replace(lines, ['']),
    replace(spans(/\S/g), CHARACTERS),
  );
}

/** This text, with up to three edits. */
export const corruptions = (ptx) =>
  fc
    .array(edits(ptx), { minLength: 1, maxLength: 3 })
    .map((list) =>
      list
        .toSorted((a, b) => b.start - a.start)
        .reduce((all, { start, end, text }) => all.slice(0, start) + text + all.slice(end), ptx),
    );
