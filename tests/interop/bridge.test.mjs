// `mcpgate stdio`, for hosts that only launch commands.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { binary, cleanUp, exact, startScene, textResult, times, until, usageOf } from './support/index.mjs';

test('the official client lists, calls, answers and waits for approval through the bridge, also after a restart', async (t) => {
  const form = { message: 'Sure?', requestedSchema: { type: 'object', properties: {} } };
  const write = { run: async (call) => textResult((await call.ask('elicitation/create', form)).action) };
  const { gateway } = await startScene(t, { mock: { tools: { read: {}, write } } });
  const client = new Client({ name: 'launcher', version: '1' }, { capabilities: { elicitation: {} } });
  client.setRequestHandler(ElicitRequestSchema, () => ({ action: 'decline' }));
  const env = { HOME: gateway.home, MCPGATE_URL: gateway.url, MCPGATE_API_KEY: gateway.keys.agent };
  await client.connect(new StdioClientTransport({ command: binary, args: ['stdio'], env, stderr: 'ignore' }));
  cleanUp(t, () => client.close());

  assert.deepEqual(
    (await client.listTools()).tools.map(({ name }) => name),
    ['mock__read', 'mock__write'],
  );
  const [written] = await Promise.all([
    client.callTool({ name: 'mock__write', arguments: {} }),
    gateway.answerNextAsk(),
  ]);
  assert.equal(written.content[0].text, 'decline');

  await gateway.stop();
  await assert.rejects(client.callTool({ name: 'mock__read', arguments: {} }), /gateway/);
  await gateway.start(new URL(gateway.url).host);
  assert.equal((await client.callTool({ name: 'mock__read', arguments: { n: 2 } })).content[0].text, '{"n":2}');
});

test('each bridge of a modern host is a session of its own, and keeps the bytes', async (t) => {
  const { gateway, caller } = await startScene(t, { caller: { era: 'modern' } });
  const input = `${caller.envelope('tools/call', { name: 'read', arguments: { n: exact('1.10') } }).body}\n`;
  const runs = await Promise.all(times(2, () => gateway.cli(['stdio', '--server', 'mock'], { key: 'agent', input })));
  for (const { stdout } of runs) assert.equal(JSON.parse(stdout).result.content[0].text, '{"n":1.10}');
  assert.equal(new Set((await gateway.events('agent.mcp_tool_use')).map((use) => use.gateway.session_id)).size, 2);
});

for (const ending of ['its input', 'SIGTERM', 'SIGKILL']) {
  test(`a modern host's processes end when ${ending} ends its bridge`, async (t) => {
    const { gateway, caller } = await startScene(t, { mock: { transport: 'stdio' }, caller: { era: 'modern' } });
    const bridge = gateway.launch(['stdio'], { key: 'agent' });
    bridge.child.stdin.write(`${caller.envelope('tools/call', { name: 'mock__read', arguments: {} }).body}\n`);
    await until(() => bridge.stdout.includes('"result"'));
    assert.ok(usageOf(gateway.pid).children.length > 0);
    // By a second answer, the bridge has its tether.
    bridge.child.stdin.write(`${caller.envelope('tools/list').body}\n`);
    await until(() => bridge.stdout.includes('"tools"'));
    if (ending.startsWith('SIG')) bridge.child.kill(ending);
    else bridge.child.stdin.end();
    await bridge.exited;
    await until(() => usageOf(gateway.pid).children.length === 0);
  });
}
