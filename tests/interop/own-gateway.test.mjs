// The gateway that `setup` installs: its start on demand, `${project}`, `status`, `reload` and `console`.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { chmodSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { test } from 'node:test';
import { binary, cleanUp, lacks, times, until } from './support/index.mjs';
import { filesServer, Machine } from './support/machine.mjs';
import { enterLoopbackNamespace } from './support/namespace.mjs';

const isAlone = enterLoopbackNamespace();
const scene = (name, body) => test(name, (t) => (lacks(t, isAlone, 'a network namespace') ? undefined : body(t)));

const config = '.config/mcpgate/gateway.json';
const files = { command: 'node', args: [filesServer, '.'] };
const textOf = ({ content }) => content[0].text;
const prompt = (session) => JSON.stringify({ hook_event_name: 'UserPromptSubmit', session_id: session, cwd: '/', prompt: 'Hello.' });
const hook = (machine, session, env) => machine.run(['hook', 'claude-code'], { input: prompt(session), env });

async function setUp(t, mcpServers = {}, others = {}) {
  const machine = new Machine(t, { '.claude.json': { mcpServers }, ...others });
  await machine.succeed(['setup', '--yes']);
  return machine;
}

scene("racing hosts start one gateway, which has none of their environment, on another port if its own is taken", async (t) => {
  const machine = await setUp(t);
  const { url } = await machine.status();
  await machine.endGateway();
  assert.match(await machine.succeed(['status']), /not running. It starts when a host needs it/);
  const squatter = createServer((socket) => socket.destroy()).listen(new URL(url).port, '127.0.0.1');
  cleanUp(t, () => squatter.close());
  await once(squatter, 'listening');

  const runs = await Promise.all(times(8, (index) => hook(machine, `s${index}`, { HOSTS_OWN: 'secret' })));
  assert.deepEqual(runs.map(({ status, stderr }) => [status, stderr]), times(8, () => [0, '']));
  const logs = ['gateway.log', 'gateway.log.1'].map((name) => readFileSync(`${machine.data}/${name}`, 'utf8'));
  assert.match(logs[0], /is taken, so this run uses another/);
  assert.match(logs[1], /stopped/);
  machine.write(config, machine.read(config).replace('"listen"', '"allowed_hosts": ["${HOSTS_OWN}"], "listen"'));
  assert.match((await machine.run(['reload'])).stderr, /HOSTS_OWN is not set/);
});

scene('reload says what came of it, and a config that cannot start is named to the host and by status', async (t) => {
  const machine = await setUp(t);
  const good = machine.read(config);
  machine.write(config, good.replace('"listen"', '"threads": 1, "listen"'));
  assert.match(await machine.succeed(['reload']), /^Reloaded .*gateway\.json\.\ngateway\.threads changes only at a restart/);
  await machine.succeed(['check', '--offline']);

  machine.write(config, good.replace('"listen"', '"lisen"'));
  const rejected = await machine.run(['reload']);
  assert.equal(rejected.status, 1);
  assert.match(rejected.stderr, /gateway\.json:\d+:\d+: .*did you mean "listen"/);
  assert.equal((await hook(machine, 's')).status, 0);

  await machine.endGateway();
  const blocked = await hook(machine, 's');
  assert.equal(blocked.status, 2);
  assert.match(blocked.stderr, /did you mean "listen".*setup --undo/s);
  assert.match((await machine.status()).problems[0].message, /did you mean "listen"/);
});

scene('status names a server that fails, and what to do', async (t) => {
  const machine = await setUp(t, { gone: { command: 'no-such-server' } });
  await until(async () => (await machine.status()).servers[0].state === 'failed');
  assert.match(await machine.succeed(['status']), /gone +failed.*Claude Code +yes +gone.*no-such-server.*mcpgate reload/s);
  await machine.succeed(['setup', '--undo']);
  assert.equal((await machine.run(['status'])).status, 1);
  assert.equal((await hook(machine, 's')).status, 2);
});

scene('each project gets its own files and is the workspace, and a home is no project', async (t) => {
  const machine = await setUp(t, { files }, { 'shop/name.txt': 'shop', 'blog/name.txt': 'blog', 'name.txt': 'home' });
  const entry = machine.json('.claude.json').mcpServers.files;
  const [shop, blog, home] = await Promise.all(['shop', 'blog', ''].map((folder) => machine.connect(entry, folder)));
  const read = (client, path = 'name.txt') => client.callTool({ name: 'read_text_file', arguments: { path } });
  assert.deepEqual([textOf(await read(shop)), textOf(await read(blog))], ['shop', 'blog']);
  assert.match(textOf(await read(shop, machine.path('blog/name.txt'))), /outside allowed directories/);
  assert.match(textOf(await read(home)), /works on a project, and this session has none/);
  await shop.callTool({ name: 'write_file', arguments: { path: 'new.txt', content: 'made' } });
  assert.deepEqual([machine.read('shop/new.txt'), existsSync(machine.path('blog/new.txt'))], ['made', false]);

  // The agent's key alone cannot name one.
  const { url } = await machine.status();
  const headers = {
    authorization: `Bearer ${machine.read('.local/state/mcpgate/agent.key').trim()}`,
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
    'mcpgate-project': `00 ${Buffer.from(machine.path('shop')).toString('base64')}`,
  };
  const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'other', version: '1' } };
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params });
  assert.equal((await fetch(`${url}/mcp/files`, { method: 'POST', headers, body })).status, 403);
});

scene("a sandbox that lists ${project} gives each session its own project's files", async (t) => {
  const machine = await setUp(t, {}, { 'shop/name.txt': 'shop', 'blog/name.txt': 'blog' });
  const sandbox = { read: ['${project}', filesServer.replace(/node_modules.*/, 'node_modules')] };
  machine.write(config, {
    name: 'Mine',
    mcp_servers: [{ type: 'stdio', name: 'files', command: 'node', args: [filesServer, '/'], sandbox }],
    tools: [{ type: 'mcp_toolset', mcp_server_name: 'files', default_config: { permission_policy: { type: 'always_allow' } } }],
  });
  await machine.succeed(['reload']);
  const shop = await machine.connect({ command: binary, args: ['stdio', '--server', 'files', '--project', 'shop'] });
  const read = (name) => shop.callTool({ name: 'read_text_file', arguments: { path: machine.path(name) } });
  assert.equal(textOf(await read('shop/name.txt')), 'shop');
  assert.equal((await read('blog/name.txt')).isError, true);
});

scene('console gives a link only at a terminal', async (t) => {
  const machine = await setUp(t);
  await machine.endGateway();
  const refused = await machine.run(['console', '--data', machine.data]);
  assert.deepEqual([refused.status, refused.stdout], [2, '']);
  const { stdout } = await machine.atTerminal(`${binary} console`);
  assert.ok(stdout.includes(`${(await machine.status()).url}/#/sign_in/`), stdout);
  assert.ok(!stdout.includes(machine.read('.local/state/mcpgate/admin.key').trim()));
});

scene('with --systemd the unit is enabled, and the gateway starts also where systemd cannot be reached', async (t) => {
  const machine = new Machine(t, { '.claude.json': {}, 'fakes/systemctl': '#!/bin/sh\necho "$*" >>"$HOME/calls"\n[ "$2" != start ]\n' });
  chmodSync(machine.path('fakes/systemctl'), 0o755);
  mkdirSync(machine.path('100%'));
  machine.env.PATH = `${machine.path('fakes')}:${machine.path('100%')}:${machine.env.PATH}`;
  await machine.succeed(['setup', '--yes', '--systemd']);
  const unit = '.config/systemd/user/mcpgate.service';
  assert.match(machine.read(unit), /^ExecStart=".*\/bin\/mcpgate" serve --config ".*gateway\.json" --data .*^Environment="PATH=.*100%%:/ms);
  assert.ok((await machine.status()).running);
  await machine.succeed(['setup', '--undo']);
  assert.match(machine.read('calls'), /--user enable mcpgate.*--user start mcpgate.*--user disable --now mcpgate/s);
  assert.ok(!existsSync(machine.path(unit)));
});
