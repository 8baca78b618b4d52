// A seeded mix of calls that end in every way, with the row that each must have. It uses only what the first release had.
import assert from 'node:assert/strict';
import { builtIns, openSession, succeeded, toolResult } from './api.mjs';
import { connect } from './caller.mjs';
import { startGateway, toolset } from './gateway.mjs';
import { until } from './lifetime.mjs';
import { startMock } from './mock.mjs';

const people = { fay: ['agent', 'finance'], gil: ['agent', 'support'], ann: ['approver'], bob: ['approver'] };
const keyOf = (name) => `${name}-has-a-key-that-is-long-enough`;

export async function startEndings(t, settings = {}) {
  const never = { run: (call) => call.never() };
  const failing = { run: () => ({ content: [], isError: true }) };
  const mock = await startMock(t, { tools: { read: {}, write: {}, pay: {}, fail: failing, hang: never, drop: { run: (call) => call.drop() }, idle: {} } });
  const keys = Object.entries(people).map(([name, [role, ...groups]]) => ({ name, key: keyOf(name), roles: [role], groups }));
  const rules = [
    { id: 'no-main', effect: 'deny', when: [{ arg: '/branch', equals: 'main' }] },
    { id: 'payments', effect: 'ask', tools: ['pay'] },
  ];
  const config = {
    mcp_servers: [mock.server('mock')],
    tools: [toolset('mock', 'always_allow', { write: 'always_ask' }), builtIns('always_ask')],
    gateway: { auth: { keys }, rules, approvals: { hold_seconds: 0 }, master_key: 'a-master-key-that-only-these-tests-use', ...settings },
  };
  return { mock, config, start: () => startGateway(t, config) };
}

const allow = (by) => [{ by, result: 'allow' }];
const asked = (tool = 'write') => ({ tool, decision: 'ask', rule: tool === 'pay' ? 'payments' : undefined });

// For each ending: its row, and how a call is brought to it.
const endings = {
  completed: [() => ({ tool: 'read', decision: 'allow', status: 'completed' }), ({ call }) => call()],
  tool_error: [() => ({ tool: 'fail', decision: 'allow', status: 'tool_error' }), ({ call }) => call()],
  unknown: [() => ({ tool: 'drop', decision: 'allow', status: 'unknown' }), ({ call }) => call()],
  denied: [() => ({ tool: 'read', decision: 'deny', rule: 'no-main', status: 'denied' }), ({ call }) => call()],
  waiting: [() => ({ ...asked(), status: 'waiting' }), ({ call }) => call()],
  approved: [(by) => ({ ...asked('pay'), status: 'approved', answers: allow(by) }), async ({ call, answer }) => answer(await call())],
  rejected: [
    (by) => ({ ...asked('pay'), status: 'rejected', answers: [{ by, result: 'deny' }] }),
    async ({ call, answer }) => answer(await call(), 'deny'),
  ],
  collected: [
    (by) => ({ ...asked(), status: 'completed', answers: allow(by) }),
    async ({ call, answer }) => {
      await answer(await call());
      await call();
    },
  ],
  collected_later: [
    (by) => ({ ...asked(), status: 'completed', answers: allow(by), moved: true }),
    async ({ call, answer, reconnect }) => {
      await answer(await call());
      await reconnect();
      await call();
    },
  ],
  interrupted: [
    (by) => ({ ...asked(), status: 'not_run', answers: allow(by) }),
    async ({ gateway, call, answer, reconnect }) => {
      await reconnect();
      const { gateway: { session_id: session } } = await answer(await call());
      await succeeded(gateway.api('POST', `/v1/sessions/${session}/events`, { events: [{ type: 'user.interrupt' }] }));
    },
  ],
  running: [
    () => ({ tool: 'hang', decision: 'allow', status: 'running' }),
    async ({ mock, begin }) => {
      const before = mock.calls('hang').length;
      begin();
      await until(() => mock.calls('hang').length > before);
    },
  ],
  in_host: [
    (by) => ({ tool: 'read', server: '', principal: 'host', decision: 'ask', status: 'completed', answers: allow(by) }),
    async ({ gateway, row, by }) => {
      const session = await openSession(gateway);
      const use = await session.use('read', row.input);
      await succeeded(gateway.confirm(use, 'allow', {}, keyOf(by)));
      assert.equal((await session.poll(use)).status, 'allowed');
      await succeeded(session.send([toolResult(use, 'Done.')]));
    },
  ],
};

// The same for the same seed. Each ending comes three times.
export function planCalls(seed) {
  let state = seed;
  const pick = (choices) => choices[(state = (state * 48_271) % 2_147_483_647) % choices.length];
  const left = Object.keys(endings).flatMap((ending) => [ending, ending, ending]);
  return [...left].map((_, n) => {
    const [ending] = left.splice(left.indexOf(pick(left)), 1);
    const [by, principal] = [pick(['ann', 'bob']), pick(['fay', 'gil'])];
    const file = pick(['notes.txt', 'plan.md', 'é "q".txt']);
    const target = pick([{ path: `/srv/${file}` }, { paths: ['a', file] }, { move: { to: `./${file}` } }]);
    const input = ending === 'in_host' ? { file_path: `/srv/${n}/${file}` } : { n, ...target, ...(ending === 'denied' && { branch: 'main' }) };
    const row = { server: 'mock', principal, input, answers: [], rule: undefined, moved: false, ...endings[ending][0](by) };
    return { ending, by, row: { ...row, groups: people[row.principal]?.slice(1) ?? [] } };
  });
}

export async function makeCalls(gateway, mock, plan) {
  const callers = {};
  for (const { ending, by, row } of plan) {
    const reconnect = async () => (callers[row.principal] = await connect(gateway, { server: 'mock', key: keyOf(row.principal) }));
    if (!callers[row.principal] && ending !== 'in_host') await reconnect();
    const answer = async (reply, result = 'allow') => {
      const ask = await succeeded(gateway.api('GET', `/v1/gateway/asks/${reply.result._meta['mcpgate/pending']}`));
      await succeeded(gateway.confirm(ask, result, {}, keyOf(by)));
      return ask;
    };
    const begin = () => callers[row.principal].beginCall(row.tool, row.input);
    await endings[ending][1]({ gateway, mock, row, by, answer, reconnect, begin, call: () => begin().done });
    // A dropped connection would end the session's other calls, and an interrupt its other asks.
    if (ending === 'running') await reconnect();
  }
}
