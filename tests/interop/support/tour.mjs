// Uses every route of a gateway, and on the way makes most kinds of event.
import assert from 'node:assert/strict';
import { consent, madeUp, startProtected } from './accounts.mjs';
import { builtIns, confirmation, message, openSession, succeeded, toolResult, words } from './api.mjs';
import { connect } from './caller.mjs';
import { startGateway, toolset } from './gateway.mjs';
import { mcpAudience, people, startProvider } from './issuer.mjs';
import { until } from './lifetime.mjs';
import { RpcError, textResult } from './mock-call.mjs';
import { startMock } from './mock.mjs';
import { startReceiver } from './receiver.mjs';

const own = '/v1/gateway';
const requests = (gateway) => (method, path, body, key) => succeeded(gateway.api(method, path, body, { key }));

// Makes, reads, lists and changes one. Gives its path.
async function keep(gateway, collection, body, change) {
  const api = requests(gateway);
  const path = `${collection}/${(await api('POST', collection, body)).id}`;
  await api('GET', path);
  await api('GET', collection);
  await api('POST', path, change);
  return path;
}

async function discard(gateway, path) {
  await requests(gateway)('POST', `${path}/archive`);
  await requests(gateway)('DELETE', path);
}

async function visitAgents({ gateway, mock }) {
  const api = requests(gateway);
  const definition = { name: 'Made', model: 'any', mcp_servers: [mock.server('renamed')], tools: [toolset('renamed', 'auto')] };
  const agent = await keep(gateway, '/v1/agents', definition, { version: 1, description: 'Changed', metadata: { a: 'b' } });
  const environment = await keep(gateway, '/v1/environments', { name: 'laptop', config: { type: 'cloud' } }, { scope: 'organization' });
  const id = (path) => path.split('/').at(-1);
  const choice = { type: 'agent_with_overrides', id: id(agent), system: 'Be brief.' };
  const change = { title: 'Changed', metadata: { a: 'b' }, agent: { tools: [toolset('renamed', 'always_allow')] } };
  await discard(gateway, await keep(gateway, '/v1/sessions', { agent: choice, environment_id: id(environment) }, change));
  await api('GET', `${agent}/versions`);
  await api('POST', `${agent}/archive`);
  await discard(gateway, environment);
}

async function visitHostTools({ gateway }) {
  const api = requests(gateway);
  const session = await openSession(gateway, { initial_events: [message('Look around.')], gateway: { external_id: 'x', cwd: '/srv/site' } });
  await session.say('Go on.');
  const read = await session.use('read', { file_path: '/srv/site/a' });
  const custom = await session.use('page', {});
  const unmapped = await session.use('Task', {}, { unmapped: true });
  const reported = { type: 'user.custom_tool_result', custom_tool_use_id: custom.id, content: words('paged') };
  await succeeded(session.send([toolResult(read, 'text'), toolResult(unmapped, 'done'), reported]));
  await session.use('web_fetch', { url: 'https://example.org' });

  const write = () => session.use('write', { file_path: '/srv/site/b', content: '' });
  const ask = await write();
  assert.equal((await write()).gateway.taken_over, true);
  for (const path of ['asks', `asks/${ask.id}`, `asks/${ask.id}/input`, 'inbox']) await api('GET', `${own}/${path}`);
  await succeeded(session.send([confirmation(ask, 'allow', { gateway: { for_seconds: 60, same: ['/file_path'] } })], 'approver'));
  await session.poll(ask);
  await api('DELETE', `${own}/standing_approvals/${(await gateway.list('standing_approvals'))[0].id}`);
  await session.answer(await write(), 'deny', { deny_message: 'No.' });
  await session.answer(await session.use('glob', { pattern: '*' }));
  await gateway.asks();
  await succeeded(session.send([{ type: 'user.interrupt' }]));
  await succeeded(session.hostRequest('POST', '/announcements', { tool_use_id: 'toolu_1' }));
  await session.endTurn();
  await session.events();
  return session;
}

async function visitPins({ gateway, mock }, caller) {
  mock.tools = { ...mock.tools, read: { inputSchema: { type: 'object', properties: { id: {} } } }, added: {} };
  await until(async () => mock.broadcast('tools/list_changed') ?? ((await caller.tools()) && (await gateway.events('gateway.tools_added')).length));
  await gateway.list('tools');
  await requests(gateway)('POST', `${own}/tools/accept`, { server: 'mock' });
}

async function visitMcp(scene, session) {
  const answer = () => ({ action: 'decline' });
  const caller = await connect(scene.gateway, { server: 'mock', capabilities: { elicitation: {}, sampling: {} }, answer });
  const _meta = { traceparent: `00-${'1'.repeat(32)}-${'2'.repeat(16)}-01`, tracestate: 'a=b' };
  for (const tool of ['read', 'write', 'drop', 'fail', 'question', 'get_note']) await caller.call(tool, {}, { _meta });
  await caller.call('missing', { text: 'long '.repeat(20000) });
  await caller.call('read', [1]);
  await caller.request('resources/read', { uri: 'note:1' });
  await caller.request('prompts/get', { name: 'greeting' });
  await caller.request('search/query');
  await scene.gateway.asks();
  await visitPins(scene, caller);

  for (const path of ['/mcp', '/mcp/mock', `${session.path}/mcp`, `${session.path}/mcp/mock`]) {
    const client = await connect(scene.gateway, { path });
    await scene.watch('POST', path, client.begin('tools/list'));
    await scene.watch('POST', path, client.post('{"jsonrpc":"2.0","method":"notifications/initialized"}'));
    await scene.watch('POST', path, client.post('{'));
    await scene.watch('GET', path, await client.listen());
    await scene.watch('DELETE', path, client.post(undefined, {}, 'DELETE'));
  }
  return caller;
}

async function visitCredentials({ gateway, crm }) {
  const api = requests(gateway);
  const vault = await keep(gateway, '/v1/vaults', { display_name: 'Ada' }, { metadata: { mcpgate_owner: 'ada' } });
  const client = { type: 'client_secret_basic', client_secret: crm.provider.clientSecret };
  const refresh = { token_endpoint: `${crm.provider.url}/token`, client_id: 'c', refresh_token: crm.provider.issue('ada').refresh_token, token_endpoint_auth: client };
  const oauth = { type: 'mcp_oauth', mcp_server_url: crm.mock.server().url, access_token: madeUp(), refresh };
  for (const auth of [
    oauth,
    { ...oauth, refresh: { ...refresh, refresh_token: madeUp() } },
    { type: 'static_bearer', mcp_server_url: oauth.mcp_server_url, token: madeUp() },
    { type: 'environment_variable', secret_name: 'OWN', secret_value: madeUp(), networking: { type: 'unrestricted' } },
  ]) {
    const credential = await keep(gateway, `${vault}/credentials`, { auth }, { display_name: 'Changed' });
    if (auth.mcp_server_url) await api('POST', `${credential}/mcp_oauth_validate`);
    await discard(gateway, credential);
  }
  await openSession(gateway, { vault_ids: [vault.split('/').at(-1)] }, 'admin');
  await gateway.reload({ ...gateway.config, gateway: { ...gateway.config.gateway, credentials: { key: madeUp() } } });
  await api('POST', `${own}/credentials/reseal`);
  await discard(gateway, vault);

  const login = `${own}/servers/crm/login`;
  const { authorization_url: address, ticket } = await api('POST', login, { redirect_uri: 'http://127.0.0.1:8976/callback' });
  await api('POST', `${login}/finish`, { ticket, response: new URL(await consent(address, 'ada')).search.slice(1) });
  await api('GET', login);
  await api('DELETE', login);
}

async function visitSignIn({ gateway, provider }) {
  const api = requests(gateway);
  const { oidc } = await api('GET', `${own}/sign_in`, undefined, null);
  // The example of RFC 7636.
  const [verifier, challenge] = ['dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk', 'E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM'];
  const redirect = { redirect_uri: 'http://127.0.0.1/callback' };
  const query = { ...redirect, client_id: oidc.client_id, response_type: 'code', scope: 'openid mcp', resource: oidc.audience, code_challenge: challenge, code_challenge_method: 'S256' };
  const back = await provider.signIn(`${oidc.authorization_endpoint}?${new URLSearchParams(query)}`, 'ada');
  const { token } = await api('POST', `${own}/sign_in`, { ...redirect, code: back.searchParams.get('code'), code_verifier: verifier }, null);
  await api('GET', `${own}/me`, undefined, token);
  await api('DELETE', `${own}/me/hook_key`, undefined, (await api('POST', `${own}/me/hook_key`, {}, token)).key);
  await api('POST', `${own}/keys`, { name: 'made', roles: ['agent'], owner: 'ada', expires_in: 60 });
  await gateway.list('keys');
  await api('DELETE', `${own}/keys/made`);
}

async function visitOperations({ gateway, mock, watch }, session, caller) {
  const api = requests(gateway);
  await api('POST', `${own}/stops`, { server: 'mock', tool: 'read', principal: 'agent', message: 'Frozen.' });
  await api('POST', `${own}/principals/nobody/offboard`, { message: 'Left.', force: true });
  await gateway.list('stops');
  await gateway.list('marks');
  await gateway.list('bundles');
  await api('POST', `${own}/marks/clear`, { principal: 'agent' });
  await api('POST', `${own}/stops/resume`, { all: true });
  await api('GET', `${own}/policies/${(await gateway.events('gateway.config_loaded'))[0].gateway.policy_digest}`);
  await api('POST', `${own}/events/${(await gateway.events('user.message'))[0].id}/erase`, { note: 'Asked for.' });
  await api('POST', `${own}/checkpoints`);
  await api('POST', `${own}/reload`);
  const [call] = await gateway.list('calls', { results: true });
  for (const path of ['overview', 'audit_key', 'events/export?format=csv', 'calls/export', `calls/${call.id}`, `sessions/${session.id}/calls`, 'suggestions?min_asks=1'])
    await api('GET', `${own}/${path}`);
  await api('POST', `${own}/console_passes`);
  await api('POST', `${own}/sign_in`, { link_code: (await api('POST', `${own}/console_links`)).url.split('/').at(-1) });
  for (const path of [`${own}/events/stream`, `${session.path}/events/stream`]) {
    const stream = await gateway.stream(path, { headers: { 'last-event-id': '0' } });
    await stream.seen('user.interrupt');
    await watch('GET', path, stream);
  }
  await until(async () => (await gateway.api('GET', '/readyz')).status === 200);
  const metadata = '/.well-known/oauth-protected-resource';
  for (const path of ['/healthz', '/metrics', '/', '/console.js', '/console.css', '/icon.svg', metadata, `${metadata}/mcp`]) await api('GET', path);

  await mock.stop();
  await caller.call('get_note', {});
  await gateway.list('servers');
  assert.equal(await gateway.reload('{}'), false);

  // A program that only tries to reach the gateway's port.
  const knock = `require('net').connect(${new URL(gateway.url).port}, '127.0.0.1').on('error', () => {})`;
  const confined = { type: 'stdio', name: 'confined', command: process.execPath, args: ['-e', knock], sandbox: {} };
  const { config } = gateway;
  assert.ok(await gateway.reload({ ...config, mcp_servers: [...config.mcp_servers, confined] }));
  await gateway.awaitEvents('gateway.sandbox_denied');
  await gateway.list('servers');

  gateway.writeConfig(config);
  await gateway.restart();
  await gateway.awaitEvents('gateway.server_failed');
  mock.instructions = 'Be brief.';
  await mock.start();
  for (const type of ['server_recovered', 'instructions_changed']) await gateway.awaitEvents(`gateway.${type}`);
}

// The gateway, with the servers and the identity provider that the tour needs.
export async function startTourScene(t) {
  const question = async (call) => {
    await call.ask('elicitation/create', { message: 'Sure?', requestedSchema: { type: 'object', properties: {} } });
    await call.ask('sampling/createMessage', { messages: [], maxTokens: 1 });
    return textResult('long '.repeat(20000));
  };
  const mock = await startMock(t, {
    instructions: 'Be kind.',
    capabilities: { tools: { listChanged: true }, resources: {}, prompts: {} },
    tools: { read: {}, write: {}, drop: {}, get_note: {}, question: { run: question }, fail: { run: () => Promise.reject(new RpcError(-32000, 'Broken.')) } },
  });
  const checker = await startReceiver(t, () => ({ json: { decision: 'allow', message: 'Fine.' } }));
  const crm = await startProtected(t);
  const provider = await startProvider(t, { ada: ['ops'] });
  const gateway = await startGateway(t, {
    mcp_servers: [
      mock.server('mock', { approvers: ['ops'], record_results: 'digest', extensions: { 'com.example/search': ['search/query'] } }),
      crm.mock.server('crm', { auth: { type: 'oauth' } }),
    ],
    tools: [
      toolset('mock', 'always_allow', { write: 'always_ask', get_note: 'auto' }),
      builtIns('auto', { name: 'write', permission_policy: { type: 'always_ask' } }, { name: 'web_fetch', allowed_domains: ['example.com'] }),
      { type: 'custom', name: 'page', description: 'Pages someone.', input_schema: { type: 'object' } },
    ],
    gateway: {
      approvals: { hold_seconds: 0 },
      checkers: ['call', 'result'].map((on) => ({ id: on, on, type: 'http', url: checker.url, servers: ['mock'] })),
      auth: { oidc: { issuer: provider.url, audience: mcpAudience, people, scopes: ['mcp'] } },
      rules: [
        { id: 'seen', effect: 'mark', mark: 'seen', tools: ['read'] },
        { id: 'no-drop', effect: 'deny', tools: ['drop'], message: 'No.' },
        { id: 'two', effect: 'ask', tools: ['glob'], min_approvals: 2 },
        { id: 'watch', effect: 'ask', tools: ['read'], mode: 'observe' },
      ],
    },
  });
  return { gateway, mock, crm, provider };
}

// `watch(method, path, exchange)` is given what does not go through `gateway.api`.
export async function tour(scene) {
  await visitAgents(scene);
  const session = await visitHostTools(scene);
  const caller = await visitMcp(scene, session);
  await visitCredentials(scene);
  await visitSignIn(scene);
  await visitOperations(scene, session, caller);
}
