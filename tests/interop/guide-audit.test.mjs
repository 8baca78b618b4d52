// The commands of docs/guide-audit.md, run as they are written, print what it says.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { binary, connect, launch, startGateway, startMock, succeeded, toolset } from './support/index.mjs';
import { readProject } from './support/schemas.mjs';

const keyOf = (name) => `${name}-has-a-key-that-is-long-enough`;

async function startIncident(t) {
  const mock = await startMock(t, { tools: { read_multiple_files: {}, write_file: {}, move_file: {} } });
  const keys = Object.entries({ fay: 'agent', ann: 'approver', bob: 'approver' }).map(([name, role]) => ({ name, key: keyOf(name), roles: [role] }));
  const rules = [{ id: 'no-public-writes', effect: 'deny', tools: ['write_file'], when: [{ arg: '/path', path_under: ['/srv/public'] }] }];
  const gateway = await startGateway(t, {
    mcp_servers: [mock.server('files')],
    tools: [toolset('files', 'always_allow', { move_file: 'always_ask' })],
    gateway: { auth: { keys }, rules },
  });
  const fay = await connect(gateway, { server: 'files', key: keyOf('fay') });
  await fay.call('read_multiple_files', { paths: ['README.md'] });
  await fay.call('read_multiple_files', { paths: ['hr/staff.csv', 'hr/payroll.csv'] });
  await fay.call('write_file', { path: '/srv/public/payroll.csv', content: 'name,pay' });
  for (const [source, result, by] of [['/srv/hr/payroll.csv', 'deny', 'ann'], ['./hr/payroll.csv', 'allow', 'bob']]) {
    const move = fay.beginCall('move_file', { source, destination: '/srv/public/pay.csv' });
    await succeeded(gateway.confirm((await gateway.awaitAsks())[0], result, {}, keyOf(by)));
    await move.done;
  }
  await gateway.cli(['audit', 'checkpoint']);
  return gateway;
}

const patternOf = (shown) => new RegExp(`^${shown.replace(/[.*+?^${}()|[\]\\]/g, '\\$&').replaceAll('…', '.*')}`);

test('the guide to an audit works as written', async (t) => {
  const gateway = await startIncident(t);
  const env = { ...gateway.env, PATH: `${dirname(binary)}:${gateway.env.PATH}`, MCPGATE_URL: gateway.url, MCPGATE_API_KEY: gateway.keys.auditor };
  const printed = [];
  for (const [, language, text] of readProject('docs/guide-audit.md').matchAll(/^```(\w+)\n(.*?)^```/gms)) {
    if (language === 'text') {
      assert.match(printed.at(-1), patternOf(text));
      continue;
    }
    const { status, stdout, stderr } = await launch('sh', ['-ec', text], { env, cwd: gateway.home }).exited;
    assert.equal(status, 0, stdout + stderr);
    printed.push(stdout);
  }
  assert.deepEqual(printed[1].match(/ (completed|denied|rejected) /g), [' completed ', ' denied ', ' rejected ']);
  assert.equal(readFileSync(join(gateway.home, 'payroll-calls.csv'), 'utf8').trim().split('\n').length, 5);
});
