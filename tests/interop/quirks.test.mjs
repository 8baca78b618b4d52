// What the official SDK can use directly, it can use through the gateway. No reply leaves a call waiting.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { describe, test } from 'node:test';
import { connectDirectly, connectSdk, sdks } from './peers/clients.mjs';
import { unusable, usable } from './quirks/replies.mjs';
import { connect, startGateway, startMock, startScene, textResult, toolset } from './support/index.mjs';

const sdk = sdks['SDK 1'];

// One gateway stands before a mock for each quirk that the transport has. `check` runs for all of them at once.
async function forEachQuirk(t, transport, quirks, check) {
  const rows = Object.entries(quirks).filter(([, { only = transport }]) => only === transport);
  const mocks = await Promise.all(rows.map(([, quirk]) => startMock(t, { transport, tools: { read: {} }, ...quirk })));
  const servers = mocks.map((mock, index) => mock.server(`odd${index}`));
  const tools = servers.map(({ name }) => toolset(name, 'always_allow'));
  const gateway = await startGateway(t, { mcp_servers: servers, tools, gateway: { limits: { message_bytes: 4e6 } } });
  const run = async (index, context) => {
    const through = await connectSdk(context, gateway, sdk, { server: servers[index].name });
    await check({ t: context, gateway, through, mock: mocks[index], server: servers[index] });
  };
  await Promise.all(rows.map(([name], index) => t.test(name, (context) => run(index, context))));
}

async function use(client, options) {
  const { tools } = await client.listTools();
  return { tools, result: await client.callTool({ name: 'read', arguments: {} }, undefined, options) };
}

describe('an odd server', { concurrency: true }, () => {
  for (const transport of ['stdio', 'http']) {
    test(`on ${transport} gives the same through the gateway`, { concurrency: true }, (t) =>
      forEachQuirk(t, transport, usable, async ({ t: context, through, mock, server }) => {
        const direct = await connectDirectly(context, sdk, server);
        const got = await use(through);
        assert.equal(mock.calls().length, 1);
        if (mock.direct !== false) return assert.deepEqual(got, await use(direct));
        assert.deepEqual(got.result, textResult('done'));
        await assert.rejects(use(direct, { timeout: 500 }));
      }),
    );

    test(`on ${transport} fails only the call that it answers badly, and says how`, { concurrency: true }, (t) =>
      forEachQuirk(t, transport, unusable, async ({ gateway, through, mock, server }) => {
        const told = await use(through).then(({ result }) => result.isError && result.content[0].text, String);
        assert.match(told, mock.error);
        assert.equal(mock.calls().length, 1);
        assert.equal((await gateway.list('servers')).find(({ name }) => name === server.name).state, 'ready');
        mock.tools = { read: {} };
        assert.deepEqual((await use(through)).result, textResult('{}'));
      }),
    );
  }
});

test("a balancer's cookie goes back with its own session, and with no other", async (t) => {
  const nodes = new Map();
  const intercept = ({ headers }, response) => {
    const session = headers['mcp-session-id'];
    if (!headers.cookie) response.setHeader('set-cookie', `node=${randomUUID()}; Path=/; HttpOnly`);
    if (session && !nodes.has(session)) nodes.set(session, headers.cookie);
    return session && (!headers.cookie || nodes.get(session) !== headers.cookie) && response.writeHead(502).end();
  };
  const { gateway, caller, mock } = await startScene(t, { mock: { intercept } });
  const other = await connect(gateway, { server: 'mock', key: 'other' });
  for (const one of [caller, other]) assert.equal((await one.call('read', {})).text, '{}');
  assert.equal(new Set(mock.calls().map(({ headers }) => headers.cookie)).size, 2);
});

test('a server that moves within its origin is followed, and the call runs once', async (t) => {
  const { caller, mock } = await startScene(t);
  await caller.tools();
  mock.intercept = (request, response) => request.url === '/mcp' && response.writeHead(308, { location: 'v2' }).end();
  assert.equal((await caller.call('read', {})).text, '{}');
  assert.equal(mock.calls().length, 1);
});
