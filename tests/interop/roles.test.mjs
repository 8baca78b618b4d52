// Who may see and answer an ask. Every route against every role is in tests/proxy/service/roles_test.cpp.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { connect, pendingId, startScene, until } from './support/index.mjs';
import { startIssuer } from './support/issuer.mjs';

const standing = { gateway: { for_seconds: 60 } };

async function startOffice(t, approvers, rules = []) {
  const issuer = await startIssuer(t);
  const scene = await startScene(t, { server: { approvers }, gateway: { ...issuer.oidc(), rules, approvals: { hold_seconds: 0 } } });
  const { gateway } = scene;
  const get = (path, key) => gateway.api('GET', path, undefined, { key });
  return {
    ...scene,
    issuer,
    get,
    seenBy: async (key, list = 'asks') => (await get(`/v1/gateway/${list}`, key)).json.data.map(({ id }) => id),
    answer: async (ask, key, result = 'allow', fields = {}) => (await gateway.confirm(ask, result, fields, key)).status,
    async askAs(sub, args = {}) {
      const caller = await connect(gateway, { server: 'mock', era: 'modern', key: issuer.token({ sub }) });
      const id = pendingId(await caller.call('write', args));
      return { caller, ask: (await gateway.asks()).find((ask) => ask.id === id) };
    },
  };
}

test('with "self", each person sees and answers their own asks, and nobody else allows them', async (t) => {
  const { mock, gateway, issuer, get, seenBy, answer, askAs } = await startOffice(t, 'self');
  const [ann, bob] = [issuer.person('ann'), issuer.person('bob')];
  const { ask } = await askAs('ann');
  const { ask: bobs } = await askAs('bob');
  await gateway.restart({ kill: true });

  for (const list of ['asks', 'inbox']) {
    const seen = await Promise.all([ann, bob, 'approver', 'auditor'].map((key) => seenBy(key, list)));
    assert.deepEqual(seen, [[ask.id], [bobs.id], [], [ask.id, bobs.id]]);
  }
  const session = `/v1/sessions/${ask.gateway.session_id}`;
  for (const path of [`/v1/gateway/asks/${ask.id}`, `/v1/gateway/asks/${ask.id}/input`, session, `${session}/events`]) {
    assert.equal((await get(path, ann)).status, 200, path);
    for (const key of [bob, 'approver']) assert.ok([403, 404].includes((await get(path, key)).status), path);
  }
  assert.deepEqual((await get('/v1/sessions', bob)).json.data.map(({ id }) => id), [bobs.gateway.session_id]);
  assert.equal((await get(`/v1/gateway/asks/${ask.id}/input`, 'admin')).status, 404);

  for (const key of [bob, 'approver', 'admin', issuer.token({ sub: 'ann' })]) assert.equal(await answer(ask, key), 403);
  const hook = (await gateway.api('POST', '/v1/gateway/me/hook_key', {}, { key: ann })).json.key;
  assert.equal(await answer(ask, hook), 403);
  assert.equal(await answer(bobs, 'approver', 'deny'), 403);
  assert.equal(await answer(bobs, 'admin', 'deny'), 200);
  assert.equal(await answer(ask, ann), 200);
  await askAs('ann');
  assert.equal(mock.calls().length, 1);
});

test('with groups, a member of each list answers, and never the caller', async (t) => {
  const rules = [
    { id: 'all', effect: 'ask', approvers: 'self' },
    { id: 'production', effect: 'ask', when: [{ arg: '/env', equals: 'prod' }], approvers: ['security'] },
  ];
  const { issuer, seenBy, answer, askAs, caller, gateway } = await startOffice(t, ['dba', 'sre'], rules);
  const { ask: usual } = await askAs('ann');
  const { ask: grave } = await askAs('ann', { env: 'prod' });
  assert.deepEqual(grave.gateway.approvers, [['dba', 'sre'], ['security']]);
  const ann = issuer.person('ann', ['dba', 'security']);
  const bob = issuer.person('bob', ['sre']);
  const cat = issuer.person('cat', ['dba', 'security']);
  const overage = issuer.token({ sub: 'dan', aud: 'https://gateway.test/people', groups: ['dba'], hasgroups: true });
  const seen = await Promise.all([ann, bob, cat, overage].map((key) => seenBy(key)));
  assert.deepEqual(seen, [[], [usual.id, grave.id], [usual.id, grave.id], []]);
  assert.deepEqual([await answer(usual, ann), await answer(grave, ann), await answer(grave, bob)], [403, 403, 200]);
  assert.equal((await gateway.asks())[1].gateway.still_needs, 'It still needs 1 approval from security.');
  assert.deepEqual([await answer(usual, bob), await answer(grave, cat)], [200, 200]);

  await caller.call('write', {});
  const key = (await gateway.cli(['keys', 'create', 'pager', '--role', 'approver', '--group', 'sre'])).stdout.trim();
  assert.equal(await answer((await gateway.asks())[0], key), 200);
});

test('an ask that names nobody needs the approver role, also of the person who made it', async (t) => {
  const { issuer, seenBy, answer, askAs } = await startOffice(t);
  const { ask } = await askAs('ann');
  assert.deepEqual(await seenBy(issuer.person('ann')), []);
  assert.deepEqual([await answer(ask, issuer.person('ann')), await answer(ask, 'approver')], [403, 200]);
});

test('a standing approval belongs to the approvers who gave it, and ends when they change', async (t) => {
  const { mock, gateway, issuer, seenBy, answer, askAs } = await startOffice(t, 'self');
  const ann = issuer.person('ann');
  assert.equal(await answer((await askAs('ann')).ask, ann, 'allow', standing), 200);
  await askAs('ann', { other: 1 });
  assert.equal(mock.calls().length, 1);
  const [grant] = await seenBy(ann, 'standing_approvals');
  assert.deepEqual(await seenBy('approver', 'standing_approvals'), []);
  const revoke = async (key) => (await gateway.api('DELETE', `/v1/gateway/standing_approvals/${grant}`, undefined, { key })).status;
  assert.equal(await revoke(issuer.person('bob')), 404);

  assert.ok(await gateway.reload({ ...gateway.config, mcp_servers: [mock.server('mock', { approvers: ['dba'] })] }));
  assert.deepEqual((await askAs('ann')).ask.gateway.approvers, [['dba']]);
  assert.equal(mock.calls().length, 1);
  assert.equal(await revoke(ann), 200);
});

test('an approval does not run a held call whose approvers were named meanwhile', async (t) => {
  const { mock, gateway, caller } = await startScene(t);
  const held = caller.call('write', {});
  const [ask] = await until(async () => ((await gateway.asks()).length ? gateway.asks() : undefined));
  assert.ok(await gateway.reload({ ...gateway.config, gateway: { ...gateway.config.gateway, rules: [{ id: 'dba', effect: 'ask', approvers: ['dba'] }] } }));
  const events = [{ type: 'user.tool_confirmation', tool_use_id: ask.id, result: 'allow' }];
  assert.equal((await gateway.api('POST', `/v1/sessions/${ask.gateway.session_id}/events`, { events })).status, 200);
  assert.match((await held).text, /other approvers/);
  assert.equal(mock.calls().length, 0);
});
