// Hosts in a web page, and hosts that know only the old transport.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { lacksBrowser, openConsole } from './support/browser.mjs';
import { send, startScene } from './support/index.mjs';
import { startIssuer } from './support/issuer.mjs';
import { startReceiver } from './support/receiver.mjs';

test('a page on an allowed origin signs in, opens a session and calls, and one on another origin cannot', async (t) => {
  if (lacksBrowser(t)) return;
  const [allowed, other] = await Promise.all([0, 1].map(() => startReceiver(t, () => ({ headers: { 'content-type': 'text/html' } }))));
  const issuer = await startIssuer(t);
  const { gateway, mock } = await startScene(t, { gateway: { ...issuer.oidc(), allowed_origins: [allowed.url] } });
  const page = await openConsole(t, gateway, { key: null, origins: [allowed.url, other.url] });
  const actAsHost = async ({ url, key }) => {
    const headers = { 'content-type': 'application/json', accept: 'text/event-stream, application/json', 'mcp-param-x': '1' };
    const post = (method, params) => fetch(url, { method: 'POST', headers, body: JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }) });
    const challenge = (await post('ping')).headers.get('www-authenticate');
    const metadata = await fetch(/resource_metadata="(.*?)"/.exec(challenge)[1], { headers: { 'mcp-protocol-version': '2025-11-25' } });
    headers.authorization = `Bearer ${key}`;
    const opened = await post('initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'page', version: '1' } });
    headers['mcp-session-id'] = opened.headers.get('mcp-session-id');
    const reply = await (await post('tools/call', { name: 'read', arguments: { n: 1 } })).text();
    return { resource: (await metadata.json()).resource, reply, ended: (await fetch(url, { method: 'DELETE', headers })).ok };
  };
  const access = { url: `${gateway.url}/mcp/mock`, key: gateway.keys.agent };
  await page.goto(allowed.url);
  const { resource, reply, ended } = await page.evaluate(actAsHost, access);
  assert.deepEqual([resource, ended], [access.url, true]);
  assert.match(reply, /^data: .*"result"/m);
  await page.goto(other.url);
  await assert.rejects(page.evaluate(actAsHost, access), /Failed to fetch/);
  assert.equal(mock.calls().length, 1);
});

test('the API gives no CORS headers, even to an allowed origin', async (t) => {
  const origin = 'https://app.example.com';
  const { gateway } = await startScene(t, { gateway: { allowed_origins: [origin] } });
  const preflight = (path) => send(gateway.url + path, { method: 'OPTIONS', headers: { origin, 'access-control-request-method': 'POST' } });
  assert.equal((await preflight('/mcp')).headers['access-control-allow-origin'], origin);
  assert.equal((await preflight('/v1/gateway/asks')).headers['access-control-allow-origin'], undefined);
});

test('a host of the old HTTP+SSE transport is told what to use, and so is the log', async (t) => {
  const { gateway } = await startScene(t);
  const headers = { accept: 'text/event-stream', authorization: `Bearer ${gateway.keys.agent}` };
  for (const [path, status] of [['/mcp', 405], ['/mcp/mock', 405], ['/sse', 404], ['/mcp/mock/sse', 404]]) {
    const reply = await send(gateway.url + path, { method: 'GET', headers });
    assert.equal(reply.status, status);
    assert.match(reply.json.error.message, /Streamable HTTP.*mcpgate stdio/);
  }
  assert.equal((await gateway.awaitEvents('gateway.refused'))[0].gateway.reason.code, 'old_transport');
});
