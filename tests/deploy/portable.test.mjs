// The portable program, linked from the objects of the build.
import assert from 'node:assert/strict';
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { test } from 'node:test';

import { attempt, binary, build, cleanUp, inRepository, run, scratchFolder } from './support.mjs';

const call = [
  { id: 1, method: 'initialize', params: { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'host', version: '1' } } },
  { method: 'notifications/initialized' },
  { id: 2, method: 'tools/call', params: { name: 'read', arguments: {} } },
].map((message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);

test('the tarball needs only the C library, and the npm package sets up a gateway that outlives its cache', (t) => {
  const home = scratchFolder(t);
  const [tarball, npmPackage] = run(inRepository('deploy/build-portable'), [home], { env: { MCPGATE_BUILD: build } })
    .trim()
    .split('\n')
    .slice(-2);
  run('tar', ['-xf', tarball, '-C', home]);
  const unpacked = tarball.replace('.tar.gz', '');
  assert.equal(run(join(unpacked, 'mcpgate'), ['--version']), run(binary, ['--version']));
  assert.deepEqual(run('ldd', [join(unpacked, 'mcpgate')]).match(/lib\S+(?= =>)/g).sort(), ['libc.so.6', 'libm.so.6']);
  assert.ok(readdirSync(join(unpacked, 'licenses')).includes('libssl-dev'));

  mkdirSync(join(home, 'project'));
  copyFileSync(inRepository('tests/interop/support/tiny-server'), join(home, 'tiny-server'));
  writeFileSync(join(home, '.claude.json'), JSON.stringify({ mcpServers: { tiny: { command: join(home, 'tiny-server') } } }));
  const atHome = (...command) => ['env', ['-i', `HOME=${home}`, `PATH=${process.env.PATH}`, ...command]];
  cleanUp(t, () => attempt(...atHome(binary, 'setup', '--undo')));
  run(...atHome('npx', '--offline', '--yes', `./${basename(npmPackage)}`, 'setup', '--yes', '--host', 'claude-code'), { cwd: home });
  rmSync(join(home, '.npm'), { recursive: true });
  process.kill(JSON.parse(run(...atHome(binary, 'status', '--json'))).pid, 'SIGKILL');

  const { command, args } = JSON.parse(readFileSync(join(home, '.claude.json'), 'utf8')).mcpServers.tiny;
  while (JSON.parse(run(...atHome(command, 'status', '--json'))).running);
  assert.match(run(...atHome(command, ...args), { cwd: join(home, 'project'), input: call.join('') }), /"text":"done"/);
});
