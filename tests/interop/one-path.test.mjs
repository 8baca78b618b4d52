// Every kind of call takes the same steps, so the same cases run against each.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { test } from 'node:test';
import * as support from './support/index.mjs';

const { builtIns, connect, openSession, refused, startGateway, startMock, succeeded, toolset, until } = support;
const data = 'the data';
const mockOptions = {
  capabilities: { tools: {}, resources: { subscribe: true }, prompts: {}, completions: {} },
  tools: { write: { run: () => support.textResult(data) } },
  methods: {
    'resources/read': ({ params }) => ({ contents: [{ uri: params.uri, text: data }] }),
    'prompts/get': () => ({ messages: [{ role: 'user', content: { type: 'text', text: data } }] }),
    'completion/complete': () => ({ completion: { values: [data] } }),
  },
};

// Each kind gives a function that makes the call, and says `ran`, `pending`, or why it did neither.
const overMcp = (method, params, era) => async ({ gateway, key }) => {
  const caller = await connect(gateway, { server: 'mock', era, key });
  return async () => {
    const { body, result, error } = await caller.request(method, params);
    if (body.includes(data)) return 'ran';
    assert.equal(Boolean(error), method !== 'tools/call', body);
    return (result?._meta ?? error?.data)?.['mcpgate/pending'] ? 'pending' : (error?.message ?? result.content[0].text);
  };
};
const inHost = (name, input) => async ({ gateway, key, seconds }) => {
  const session = await openSession(gateway, { async_tools: { type: 'enabled' } }, key);
  return async () => {
    const { status, message } = await session.poll(await session.use(name, input), seconds);
    return { allowed: 'ran', pending: 'pending' }[status] ?? message;
  };
};
const kinds = {
  "a legacy caller's tool": ['agent', overMcp('tools/call', { name: 'write', arguments: {} }, 'legacy')],
  "a modern caller's tool": ['agent', overMcp('tools/call', { name: 'write', arguments: {} }, 'modern')],
  'a resource read': ['agent', overMcp('resources/read', { uri: 'note://one' }, 'legacy')],
  'a prompt': ['agent', overMcp('prompts/get', { name: 'greet' }, 'modern')],
  "a host's built-in tool": ['host', inHost('bash', { command: 'true' })],
  "a host's custom tool": ['host', inHost('page', {})],
};

const askRule = (rest) => ({ id: 'ask-ada', effect: 'ask', principals: ['ada'], ...rest });
const denyRule = { id: 'deny-ada', effect: 'deny', principals: ['ada'], message: 'Not today.' };
const staff = { ann: ['dba'], bob: ['dba'], cy: ['finance'] };
const keyOf = (name) => `${name}-0123456789abcdef`;

async function startPath(t, [role, kind], { seconds = 30, expiresIn, approvals, ...settings } = {}) {
  const mock = await startMock(t, mockOptions);
  const people = Object.entries(staff).map(([name, groups]) => ({ name, groups, key: keyOf(name), roles: ['approver'] }));
  const configWith = (changed) => ({
    mcp_servers: [mock.server('mock')],
    tools: [toolset('mock', 'always_allow'), builtIns('always_allow'), { type: 'custom', name: 'page', description: 'Page someone', input_schema: { type: 'object' } }],
    gateway: { rules: [askRule()], approvals: { hold_seconds: seconds, ...approvals }, auth: { keys: people }, ...settings, ...changed },
  });
  const gateway = await startGateway(t, configWith());
  const newKey = async (name, expires_in) =>
    (await succeeded(gateway.api('POST', '/v1/gateway/keys', { name, owner: 'ada', roles: [role], expires_in }))).key;
  const call = await kind({ gateway, key: await newKey('ada-1', expiresIn), seconds });
  const hold = async () => {
    const outcome = call();
    return [outcome, ...(await gateway.awaitAsks(1))];
  };
  const spent = async () => (await gateway.events('gateway.dispatched')).length;
  return { gateway, call, hold, spent, reload: async (changed) => assert.ok(await gateway.reload(configWith(changed))) };
}

const cases = {
  async 'runs once for each approval, and not after a denial'(start) {
    const { gateway, hold, spent } = await start();
    const [first, ask] = await hold();
    assert.equal(ask.gateway.reason.rule, 'ask-ada');
    await succeeded(gateway.confirm(ask));
    assert.equal(await first, 'ran');
    const [second, again] = await hold();
    await succeeded(gateway.confirm(again, 'deny', { deny_message: 'Once is enough.' }));
    assert.match(await second, /has been denied\. Once is enough\./);
    assert.equal(await spent(), 1);
  },

  async 'is collected by a repeat, which counts against a limit only once'(start) {
    const { gateway, call } = await start({ seconds: 0, rate_limits: [{ id: 'one', principals: ['ada'], calls: 1, seconds: 600 }] });
    assert.deepEqual([await call(), await call()], ['pending', 'pending']);
    const [ask, ...others] = await gateway.asks();
    assert.deepEqual(others, []);
    await succeeded(gateway.confirm(ask));
    assert.equal(await call(), 'ran');
    assert.match(await call(), /rate limit of 1 call/);
  },

  async 'is not run on an approval that a reload has overtaken'(start) {
    const { gateway, call, hold, spent, reload } = await start();
    for (const [rules, reason] of [[[askRule({ approvers: ['dba'] })], /other approvers/], [[askRule({ min_approvals: 2 })], /other approvers/], [[askRule(), denyRule], /Not today/]]) {
      await reload({ rules: [askRule()] });
      const [outcome, ask] = await hold();
      await reload({ rules });
      await succeeded(gateway.confirm(ask));
      assert.match(await outcome, reason);
    }
    assert.match(await call(), /Not today/);
    assert.equal(await spent(), 0);
  },

  async 'ends with a stop, with its key, and when nobody answers'(start) {
    const { gateway, hold, spent } = await start();
    const [stopped] = await hold();
    await succeeded(gateway.api('POST', '/v1/gateway/stops', { all: true }));
    assert.match(await stopped, /administrator has stopped/);
    await succeeded(gateway.api('POST', '/v1/gateway/stops/resume', { all: true }));

    const [revoked, ask] = await hold();
    
    const other = await start({ approvals: { ask_ttl_seconds: 1 } });
    const unanswered = other.call();
    await succeeded(gateway.api('DELETE', '/v1/gateway/keys/ada-1'));
    await gateway.confirm(ask);
    assert.notEqual(await revoked.catch(() => 'cut off'), 'ran');
    assert.match(await unanswered, /expired unanswered/);
    assert.equal(await spent(), 0);
  },

  async 'leaves its approval unspent once its key has expired'(start) {
    const { gateway, call, spent } = await start({ expiresIn: 2 });
    assert.equal(await call(), 'pending');
    await succeeded(gateway.confirm(await until(async () => (await gateway.asks())[0])));
    assert.equal(await spent(), 0);
  },

  async 'waits for a quorum of different people, and for each list of approvers'(start) {
    const rules = [askRule({ approvers: ['dba'], min_approvals: 2 }), askRule({ id: 'money', approvers: ['finance'] })];
    const { gateway, hold, spent } = await start({ rules });
    const [outcome, ask] = await hold();
    const answer = async (name) => (await succeeded(gateway.confirm(ask, 'allow', {}, keyOf(name)))).data[0];
    const first = await answer('ann');
    assert.equal(first.type, 'gateway.partial_approval');
    assert.equal(first.gateway.still_needs, 'It still needs 1 approval from finance and 1 approval from dba.');
    await refused(gateway.confirm(ask, 'allow', {}, keyOf('ann')), 400, /already allowed/);
    await refused(gateway.confirm(ask), 403);
    assert.deepEqual((await gateway.asks())[0].gateway.answers.map(({ by }) => by), ['ann']);
    assert.equal(await spent(), 0);
    const types = (await Promise.all([answer('bob'), answer('cy')])).map(({ type }) => type);
    assert.deepEqual(types.sort(), ['gateway.partial_approval', 'user.tool_confirmation']);
    assert.equal(await outcome, 'ran');
  },
};

for (const [kindName, kind] of Object.entries(kinds)) {
  test(kindName, { concurrency: true }, (t) =>
    Promise.all(Object.entries(cases).map(([name, run]) => t.test(name, (own) => run((settings) => startPath(own, kind, settings))))),
  );
}

test('a rule binds a read only if it is about the whole server', async (t) => {
  const mock = await startMock(t, mockOptions);
  const deny = (rest) => ({ id: 'no', effect: 'deny', servers: ['mock'], ...rest });
  const configWith = (rule) => ({ mcp_servers: [mock.server('mock')], tools: [toolset('mock', 'always_ask')], gateway: { rules: [rule] } });
  const gateway = await startGateway(t, configWith(deny()));
  const caller = await connect(gateway, { server: 'mock' });
  const read = () => caller.request('resources/read', { uri: 'note://one' });
  assert.match((await read()).error.message, /has been denied/);
  assert.match((await caller.request('completion/complete', { ref: { type: 'ref/prompt', name: 'greet' } })).error.message, /rule "no"/);
  assert.match((await caller.request('resources/subscribe', { uri: 'note://one' })).error.message, /rule "no"/);
  assert.deepEqual(mock.requests('resources/read'), []);
  const [use] = await gateway.events('agent.mcp_tool_use');
  assert.deepEqual([use.gateway.method, use.evaluated_permission, use.gateway.reason.rule], ['resources/read', 'deny', 'no']);

  for (const rest of [{ tools: ['*'] }, { effects: ['read'] }, { when: [{ arg: '/uri', exists: true }] }, { mode: 'observe' }]) {
    assert.ok(await gateway.reload(configWith(deny(rest))));
    assert.equal((await read()).result.contents[0].text, data);
  }
  assert.equal((await gateway.events('gateway.resource_read')).at(-1).gateway.observed[0].rule, 'no');
});

test("a stop denies a host's unmapped tool", async (t) => {
  const gateway = await startGateway(t, { tools: [builtIns('always_allow')] });
  const session = await openSession(gateway);
  await succeeded(gateway.api('POST', '/v1/gateway/stops', { all: true, message: 'Incident.' }));
  const use = await session.use('Task', {}, { unmapped: true });
  assert.deepEqual([use.type, use.evaluated_permission, use.gateway.reason.code], ['gateway.host_tool_use', 'deny', 'stopped']);
  assert.match((await session.poll(use)).message, /Incident\./);

  const event = { hook_event_name: 'PreToolUse', session_id: 'one', cwd: '/srv/app', tool_name: 'Task', tool_input: {}, tool_use_id: 'a' };
  const keyFile = `${support.scratchFolder(t)}/key`;
  writeFileSync(keyFile, gateway.keys.host);
  const { stdout } = await gateway.cli(['hook', 'claude-code', '--key-file', keyFile], { input: JSON.stringify(event) });
  assert.equal(JSON.parse(stdout).hookSpecificOutput.permissionDecision, 'deny');
});
