// What a sandbox adds to a stdio server's start and to a call, in milliseconds: medians of rounds that take turns.
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { connect, projectRoot } from '../interop/support/index.mjs';
import { makeSite, startConfined } from '../interop/support/sandbox.mjs';

const rounds = 40;
const callsPerRound = 25;
const median = (values) => values.sort((a, b) => a - b)[values.length >> 1].toFixed(2);

async function timed(times, step) {
  const began = performance.now();
  const result = await step();
  times.push(performance.now() - began);
  return result;
}

test('starts and calls', async (t) => {
  const subjects = [];
  for (const [mechanism, name, sandbox] of [
    ['namespaces', 'off', false],
    ['namespaces', 'default'],
    ['namespaces', 'profile', {}],
    ['landlock', 'default'],
    ['landlock', 'profile', {}],
  ]) {
    const site = makeSite(t);
    const command = join(site.program, 'tiny-server');
    copyFileSync(join(projectRoot, 'tests/interop/support/tiny-server'), command);
    const gateway = await startConfined(t, site, { type: 'stdio', name: 'peer', command, sandbox }, { mechanism });
    subjects.push({ mechanism, name, gateway, starts: [], calls: [] });
  }
  for (let round = 0; round < rounds; round++) {
    for (const { gateway, starts, calls } of subjects) {
      const caller = await timed(starts, async () => {
        const opened = await connect(gateway, { server: 'peer' });
        return Object.assign(opened, { tool: (await opened.toolNames())[0] });
      });
      for (let count = 0; count < callsPerRound; count++) await timed(calls, () => caller.call(caller.tool, {}));
      await caller.close();
    }
  }
  console.table(subjects.map(({ mechanism, name, starts, calls }) => ({ mechanism, name, start: median(starts), call: median(calls) })));
});
