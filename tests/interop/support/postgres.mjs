// A throwaway PostgreSQL server from Debian's package.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomBytes, randomInt } from 'node:crypto';
import { fileURLToPath } from 'node:url';

import { cleanUp, scratchFolder, until } from './lifetime.mjs';
import { launch } from './process.mjs';

const serverScript = fileURLToPath(new URL('../../support/postgres-server', import.meta.url));

// `fill(folder)` puts a copy of another server into FOLDER/data first.
// Gives {url, port, password, sql(text), stop({immediate}), start()}. The URL stays the same after start().
export async function startPostgres(t, { password = randomBytes(12).toString('hex'), fill } = {}) {
  const folder = scratchFolder(t);
  fill?.(folder);
  let server;
  const listensOn = async (port) => {
    server = launch(serverScript, [folder, String(port), password]);
    await until(() => server.ended || server.stderr.includes('ready to accept'), 120);
    return !server.ended;
  };
  const stop = async ({ immediate = false } = {}) => {
    server.child.kill(immediate ? 'SIGQUIT' : 'SIGINT');
    await server.exited;
  };
  cleanUp(t, () => stop({ immediate: true }));

  // Below the ports that the kernel hands out, so that nothing takes it while the server is stopped.
  const anyPort = () => randomInt(10000, 30000);
  let port = anyPort();
  for (; !(await listensOn(port)); port = anyPort()) assert.match(server.stderr, /Address already in use/);
  const url = `postgresql://mcpgate:${password}@127.0.0.1:${port}/postgres`;
  return {
    url,
    port,
    password,
    sql: (text) => execFileSync('psql', ['-XAtq', '-c', text, url], { encoding: 'utf8' }).trim(),
    stop,
    start: async () => assert.ok(await listensOn(port), server.stderr),
  };
}
