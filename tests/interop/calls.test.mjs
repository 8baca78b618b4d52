// One row for each call, through the route, the command and the CSV, against what the test worked out itself.
import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gunzipSync } from 'node:zlib';
import { makeCalls, planCalls, startEndings } from './support/every-ending.mjs';
import { Gateway, connect, exact, pendingId, refused, startScene, succeeded, toolset } from './support/index.mjs';
import { startPostgres } from './support/postgres.mjs';

const seed = Number(process.env.MCPGATE_SEED ?? 20);

const essence = (row) => ({
  server: row.server,
  tool: row.tool,
  principal: row.principal,
  groups: row.gateway.groups ?? [],
  input: row.input,
  decision: row.decision,
  rule: row.reason?.rule,
  answers: row.answers.map(({ by, result }) => ({ by, result })),
  status: row.status,
  moved: row.ran_in_session_id !== undefined,
});
const leavesOf = (value) => (typeof value === 'object' ? Object.values(value).flatMap(leavesOf) : [String(value)]);
const outcomeOf = ({ status }) => ({ denied: 'not_run', rejected: 'not_run' })[status] ?? status;

const filters = {
  status: [['waiting', 'approved', 'running', 'completed', 'tool_error', 'denied', 'rejected', 'not_run', 'unknown', 'denied,rejected'], (row, list) => list.split(',').includes(row.status)],
  outcome: [['completed', 'not_run', 'unknown'], (row, outcome) => outcomeOf(row) === outcome],
  decision: [['allow', 'ask', 'deny'], (row, decision) => row.decision === decision],
  approver: [['ann', 'fay'], (row, name) => row.answers.some(({ by }) => by === name)],
  principal: [['fay', 'ann'], (row, name) => row.principal === name],
  tool: [['read'], (row, tool) => row.tool === tool],
  rule: [['payments', 'no-main', 'fay'], (row, rule) => row.rule === rule],
  group: [['support'], (row, group) => row.groups.includes(group)],
  value: [['notes.txt', 'é "q', '/srv/', 'path'], (row, text) => leavesOf(row.input).some((leaf) => leaf.includes(text))],
  arg: [['/path=/srv/plan.md'], (row) => row.input.path === '/srv/plan.md'],
};
const singles = Object.entries(filters).flatMap(([name, [values]]) => values.map((value) => ({ [name]: value })));
const pairs = singles.flatMap((one, index) => singles.filter((_, other) => other > index && (index + other) % 5 === 0).map((other) => ({ ...one, ...other })));
const holds = (query) => (row) => Object.entries(query).every(([name, value]) => filters[name][1](row, value));

const cellsOf = (line) => [...`${line},`.matchAll(/("(?:[^"]|"")*"|[^,]*),/g)].map(([, cell]) => cell.replace(/^"|"$/g, '').replaceAll('""', '"'));

async function checkRows(gateway, expected) {
  const rows = await gateway.list('calls');
  assert.deepEqual(rows.map(essence), expected);
  for (const query of [...singles, ...pairs])
    assert.deepEqual((await gateway.list('calls', query)).map(essence), expected.filter(holds(query)), JSON.stringify(query));
  assert.deepEqual(await gateway.list('calls', { order: 'desc', limit: 5 }), [...rows].reverse());
  for (const row of rows) {
    assert.equal(row.ran_at !== undefined, ['running', 'completed', 'tool_error', 'unknown'].includes(row.status), row.status);
    const session = row.ran_in_session_id ?? row.session_id;
    const ofSession = rows.filter((other) => [other.session_id, other.ran_in_session_id].includes(session));
    assert.deepEqual(await gateway.list('calls', { session_id: session }), ofSession);
  }

  assert.deepEqual(JSON.parse((await gateway.cli(['audit', 'calls', '--json'])).stdout), rows);
  const csv = (await gateway.api('GET', '/v1/gateway/calls/export?decision=ask')).body;
  assert.equal((await gateway.cli(['audit', 'calls', '--csv', '--decision', 'ask'])).stdout.replace('\ufeff', ''), csv.replace('\ufeff', ''));
  const [names, ...lines] = csv.trim().split('\r\n').map(cellsOf);
  const who = (row, result) => row.answers.filter((answer) => answer.result === result).map(({ by }) => by).join();
  assert.deepEqual(
    lines.map((cells) => ['principal', 'tool', 'status', 'rule', 'allowed_by', 'denied_by', 'input'].map((name) => cells[names.indexOf(name)])),
    expected.filter(holds({ decision: 'ask' })).map((row) => [row.principal, row.tool, row.status, row.rule ?? '', who(row, 'allow'), who(row, 'deny'), JSON.stringify(row.input)]),
  );
}

async function checkFigures(gateway, expected) {
  const figures = await succeeded(gateway.api('GET', '/v1/gateway/overview'));
  for (const decision of ['allow', 'ask', 'deny'])
    assert.equal(figures.decisions.reduce((sum, period) => sum + period[decision], 0), expected.filter(holds({ decision })).length);
  assert.equal(figures.answer_milliseconds.length, expected.filter((row) => row.answers.length > 0).length);
}

for (const store of ['SQLite', 'PostgreSQL']) {
  test(`calls that end in every way have the right rows, figures and exports in ${store}`, async (t) => {
    const { mock, start } = await startEndings(t, store === 'SQLite' ? {} : { store: (await startPostgres(t)).url });
    const gateway = await start();
    const plan = planCalls(seed);
    await makeCalls(gateway, mock, plan);
    for (const check of [checkRows, checkFigures]) await check(gateway, plan.map(({ row }) => row));
    await gateway.kill();
  });
}

// released-calls.db.gz is the store that version 0.1.0 left after makeCalls() with planCalls(20), a kill and a restart,
// once its asks and approvals had expired.
test('a store of the released format gives the same rows', async (t) => {
  const gateway = new Gateway(t, (await startEndings(t)).config);
  mkdirSync(gateway.data, { mode: 0o700 });
  writeFileSync(join(gateway.data, 'store.db'), gunzipSync(readFileSync(new URL('support/released-calls.db.gz', import.meta.url))), { mode: 0o600 });
  const later = { running: 'unknown', waiting: 'not_run', approved: 'not_run' };
  await checkRows(await gateway.start(), planCalls(20).map(({ row }) => ({ ...row, status: later[row.status] ?? row.status })));
});

test('a value is found however it was escaped, an erased call keeps its row, and a bad filter is named', async (t) => {
  const { gateway, caller } = await startScene(t);
  await caller.call('read', exact('{"to":[{"file":"\\u006eotes\\/a.txt"}],"n":1250}'));
  await caller.call('read', { other: 'notes' });
  for (const value of ['notes/a', '125']) assert.equal((await gateway.list('calls', { value })).length, 1);
  const [{ id }] = await gateway.list('calls');
  const { result } = await succeeded(gateway.api('GET', `/v1/gateway/calls/${id}`));
  for (const event of [id, result.id]) await succeeded(gateway.api('POST', `/v1/gateway/events/${event}/erase`, {}));
  const [erased] = await gateway.list('calls', { tool: 'read', status: 'completed' });
  assert.deepEqual([erased.id, erased.principal, erased.input, erased.gateway.erased], [id, 'agent', undefined, true]);

  for (const query of ['status=deny', 'types=user.message', 'path=x', 'rule=a&rule=b'])
    await refused(gateway.api('GET', `/v1/gateway/calls?${query}`), 400, new RegExp(`^${query.split('=')[0]}`));
  assert.match((await gateway.cli(['audit', 'calls', '--status', 'deny'], { status: 2 })).stderr, /denied, rejected/);
});

test('a pending answer links to its ask and says why, and a standing approval takes the queued calls and is no ask', async (t) => {
  const { gateway, caller } = await startScene(t, { gateway: { approvals: { hold_seconds: 0 } } });
  const first = await caller.call('write', { path: 'a', n: 0 });
  assert.ok(first.text.includes(`${gateway.url}/#/asks/${pendingId(first)} `), first.text);
  assert.match(first.text, /Why it asks: the policy for this tool is to always ask\./);
  for (const path of ['a', 'b']) await caller.call('write', { path, n: 1 });
  await succeeded(gateway.confirm((await gateway.asks())[0], 'allow', { gateway: { for_seconds: 60, same: ['/path'] } }));
  await caller.call('write', { path: 'a', n: 2 });
  const rows = await gateway.list('calls');
  assert.deepEqual(
    rows.map(({ status, answers }) => [status, answers[0]?.standing_approval !== undefined]),
    [['approved', false], ['approved', true], ['waiting', false], ['completed', true]],
  );
  const figures = await succeeded(gateway.api('GET', '/v1/gateway/overview'));
  const total = (name) => figures.decisions.reduce((sum, period) => sum + period[name], 0);
  assert.deepEqual([total('ask'), total('allow'), total('standing'), figures.answer_milliseconds.length], [2, 2, 2, 1]);
  assert.deepEqual(figures.asking_tools, [{ server: 'mock', tool: 'write', asks: 2 }]);
});

test('a suggested rule does what its replay said, and unused tools and rules are listed', async (t) => {
  const rules = [
    { id: 'a-payments', effect: 'ask', tools: ['pay'] },
    { id: 'b-shadowed', effect: 'ask', tools: ['pa*'] },
    { id: 'typo', effect: 'deny', when: [{ arg: '/chanel', equals: 'ops' }] },
  ];
  const policies = { post_message: 'always_ask', write: 'always_ask', hidden: false };
  const { gateway, caller } = await startScene(t, {
    mock: { tools: { post_message: {}, write: {}, pay: {}, idle: {}, hidden: {} } },
    toolset: toolset('mock', 'always_allow', policies),
    gateway: { approvals: { hold_seconds: 0 }, rules },
  });
  for (const n of [1, 2, 3, 4]) {
    for (const tool of ['post_message', 'write', 'pay']) {
      await caller.call(tool, { channel: 'ops', text: `Build ${n} is done` });
      await succeeded(gateway.confirm((await gateway.asks())[0], tool === 'write' && n === 4 ? 'deny' : 'allow'));
    }
  }
  const found = JSON.parse((await gateway.cli(['suggest', '--json'], { key: 'auditor' })).stdout);
  assert.deepEqual([found.calls, found.unused_tools, found.unmatched_rules], [12, [{ server: 'mock', tool: 'idle' }], [{ id: 'typo', effect: 'deny' }]]);
  const [draft, ofRule, ...others] = found.always_allowed;
  assert.deepEqual([draft.tool, draft.asks, draft.allowed_by, draft.permission_policy, draft.replay.asks_spared, others], ['post_message', 4, ['approver'], 'auto', 4, []]);
  assert.deepEqual([draft.rule.when, draft.rule.principals], [[{ arg: '/channel', in: ['ops'] }], ['agent']]);
  assert.deepEqual([ofRule.rule, ofRule.replay.asks_spared], [{ id: 'a-payments', mode: 'observe' }, 0]);
  assert.match((await gateway.cli(['suggest'])).stdout, /post_message asked 4 times[^]*4 of mock \/ post_message would go from ask to allow[^]*mock: idle[^]*typo \(deny\)/);
  assert.ok(pendingId(await caller.call('post_message', { channel: 'ops', text: 'Nothing was applied' })));

  const { config } = gateway;
  const tools = [toolset('mock', 'always_allow', { ...policies, post_message: 'auto' })];
  assert.ok(await gateway.reload({ ...config, tools, gateway: { ...config.gateway, rules: [...config.gateway.rules, draft.rule] } }));
  const fresh = await connect(gateway, { server: 'mock' });
  assert.equal(pendingId(await fresh.call('post_message', { channel: 'ops', text: 'Build 5 is done' })), undefined);
  assert.ok(pendingId(await fresh.call('post_message', { channel: 'all', text: 'Build 5 is done' })));
  assert.deepEqual(JSON.parse((await gateway.cli(['suggest', '--json'])).stdout).always_allowed.map(({ tool }) => tool), [undefined]);
});

test("a console's pass ends with its key and makes no other credential, and a link works once", async (t) => {
  const { gateway } = await startScene(t);
  const { key } = await succeeded(gateway.api('POST', '/v1/gateway/keys', { name: 'made', roles: ['admin'] }));
  const { url } = await succeeded(gateway.api('POST', '/v1/gateway/console_links', {}, { key }));
  const redeem = () => gateway.api('POST', '/v1/gateway/sign_in', { link_code: url.split('/').at(-1) }, { key: null });
  const replies = await Promise.all([redeem(), redeem(), redeem()]);
  assert.deepEqual(replies.map(({ status }) => status).sort(), [200, 401, 401]);
  const { token } = replies.find(({ status }) => status === 200).json;
  const as = (method, path, body) => gateway.api(method, path, body, { key: token });
  assert.equal((await succeeded(as('GET', '/v1/gateway/me'))).principal, 'made');
  for (const path of ['keys', 'console_passes', 'console_links']) await refused(as('POST', `/v1/gateway/${path}`, {}), 403, /key itself/);
  assert.equal((await as('POST', '/mcp', {})).status, 403);
  await refused(gateway.api('GET', '/v1/gateway/me', undefined, { key: token.slice(0, -2) }), 401);
  await succeeded(gateway.api('DELETE', '/v1/gateway/keys/made'));
  await refused(as('GET', '/v1/gateway/me'), 401, /has ended/);
});
