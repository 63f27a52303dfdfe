import { beforeAll, describe, expect, test } from 'vitest';
import { HEADER } from '../../ptx/host/modes.js';
import { END, KERNELS, START } from './kernels.js';
import { MODES, placesIn, runJob } from './run.js';

const cases = Object.entries(KERNELS).map(([title, each], index) => ({
  title,
  ...(typeof each === 'string' ? { body: each } : each),
  faulty: `faulty${index}`,
  corrected: `corrected${index}`,
}));

function entry(name, body, choice) {
  const lines = body.replace(/<<(.*?)\|(.*?)>>/g, choice).split('\n');
  const placed = [...lines, END].map((line, at) => `.loc 1 ${at + 1} 0\n${line}`);
  return `.visible .entry ${name}(.param .u64 words) {${START}\n${placed.join('\n')}\n}`;
}

function jobOf(...versions) {
  const all = cases.flatMap((each) => versions.map((version) => ({ ...each, version })));
  const entries = all.map(({ version, body, ...names }) =>
    entry(names[version], body, version === 'faulty' ? '$1' : '$2'),
  );
  return {
    ptx: [HEADER, '.extern .shared .align 16 .b8 dynamic[];', '.file 1 "k.cu"', ...entries].join(
      '\n',
    ),
    launches: all.map((each) => ({ name: each[each.version], shape: each.shape })),
  };
}

const marksIn = (body) =>
  body
    .split('\n')
    .flatMap((line, at) => (line.includes('//') ? `${line.split('// ')[1]} at k.cu:${at + 1}` : []))
    .sort();

let unchecked;
beforeAll(async () => {
  unchecked = await runJob(jobOf('corrected'), {
    OFFLOAD_CHECK: '0',
    OFFLOAD_PTX_INTERPRETED: '1',
  });
});

describe.each(MODES)('in %s', (_, env) => {
  let outcomes;
  beforeAll(async () => {
    outcomes = await runJob(jobOf('faulty', 'corrected'), env);
  });

  describe.each(cases)('$title', ({ body, array, error, faulty, corrected }) => {
    test('is reported at its lines', () => {
      const outcome = outcomes[faulty];
      expect(placesIn(outcome.findings)).toEqual(marksIn(body));
      if (array) expect(outcome.findings[0].array).toContain(array);
      expect(outcome.error).toEqual(error && expect.stringMatching(error));
    });

    test('is silent once corrected, and computes what it does unchecked', () => {
      expect(outcomes[corrected]).toEqual({ findings: [], out: unchecked[corrected].out });
    });
  });
});
