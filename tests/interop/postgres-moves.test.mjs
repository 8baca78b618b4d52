// A database that changes under a running gateway: its primary, its password, and its certificate's roots.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { copyFileSync, chownSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { Gateway, scratchFolder, startScene, until } from './support/index.mjs';
import { startPostgres } from './support/postgres.mjs';
import { makeCertificate } from './support/receiver.mjs';

const settings = (store) => ({ store, master_key: 'one master key for all replicas' });
const runs = async (caller) => (await caller.call('read', {})).text === '{}';

describe('a gateway on PostgreSQL', { concurrency: true }, () => {
  test('follows a switchover between the two hosts of its URL, to write and to read', async (t) => {
    const first = await startPostgres(t);
    const copy = (folder) => execFileSync('pg_basebackup', ['-d', first.url, '-D', join(folder, 'data'), '-R', '-c', 'fast', '--no-sync']);
    const second = await startPostgres(t, { password: first.password, fill: copy });
    const store = first.url.replace(/\/postgres$/, `,127.0.0.1:${second.port}$&`);
    const { gateway, caller } = await startScene(t, { gateway: settings(store) });
    assert.ok(await runs(caller));
    await gateway.awaitEvents('agent.mcp_tool_result');

    // The first server stays up, and the idle connections to it stay open.
    first.sql('ALTER SYSTEM SET default_transaction_read_only = on');
    first.sql('SELECT pg_reload_conf()');
    await until(async () => !(await runs(caller)));
    const last = 'SELECT max(seq) FROM mcpgate.events';
    await until(() => second.sql(last) === first.sql(last));
    second.sql('SELECT pg_promote()');
    await until(() => runs(caller));
    const key = await gateway.api('POST', '/v1/gateway/keys', { name: 'later', roles: ['agent'] });
    assert.equal(key.status, 200);
    await until(() => first.sql("SELECT count(*) FROM pg_stat_activity WHERE query LIKE 'LISTEN%'") === '0');
    assert.equal((await gateway.events('gateway.key_created', { principal: 'admin' })).length, 1);
  });

  test('logs each cause of an outage, and reads a rotated password again', async (t) => {
    const database = await startPostgres(t);
    const secret = join(scratchFolder(t), 'password');
    writeFileSync(secret, database.password);
    const { gateway, caller } = await startScene(t, { gateway: settings(database.url.replace(database.password, `\${file:${secret}}`)) });
    database.sql("ALTER ROLE mcpgate PASSWORD 'made-up-second'");
    await database.stop();
    await until(async () => !(await runs(caller)) && /cannot be written.*refused/.test(gateway.log));
    await database.start();
    await until(() => /cannot be written.*password authentication failed/.test(gateway.log));
    writeFileSync(secret, 'made-up-second');
    await until(() => runs(caller));
    assert.ok(await gateway.reload());
    assert.doesNotMatch(gateway.log, /made-up-second|only at a restart/);
  });

  test("verifies the database under the system's roots with sslmode=verify-full", async (t) => {
    const { certificateFile, keyFile } = makeCertificate(t);
    const database = await startPostgres(t);
    const data = database.sql('SHOW data_directory');
    for (const [from, name] of [[certificateFile, 'server.crt'], [keyFile, 'server.key']]) {
      copyFileSync(from, join(data, name));
      chownSync(join(data, name), statSync(data).uid, statSync(data).gid);
    }
    database.sql('ALTER SYSTEM SET ssl = on');
    await database.stop();
    await database.start();
    const config = { gateway: settings(`${database.url}?sslmode=verify-full`) };
    const gateway = await new Gateway(t, config, { env: { SSL_CERT_FILE: certificateFile } }).start();
    const serve = ['serve', '--config', gateway.configFile, '--data', scratchFolder(t), '--listen', '127.0.0.1:0'];
    assert.match((await gateway.cli(serve, { status: 1, env: { SSL_CERT_FILE: undefined } })).stderr, /certificate verify failed/);
  });
});
