// Answering in a browser when there is much to answer, others answer too, or the gateway fails.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { button, enterKey, lacksBrowser, openConsole } from './support/browser.mjs';
import { command, longEdit, shownTools, statements } from './support/console-inputs.mjs';
import { connect, gate, pendingId, startScene, succeeded, times, toolset, until } from './support/index.mjs';

const unheld = { approvals: { hold_seconds: 0 } };
const answers = /sessions\/.*\/events$/;
const keyOf = (name) => `${name}-has-a-key-that-is-long-enough`;
const approvers = (groupsByName) => ({
  keys: Object.entries(groupsByName).map(([name, groups]) => ({ name, key: keyOf(name), roles: ['approver'], groups })),
});

test("a pending answer's link opens its ask in any tab, with no key kept, and a link signs in once", async (t) => {
  if (lacksBrowser(t)) return;
  const { gateway, caller } = await startScene(t, { gateway: unheld });
  await caller.call('write', { n: 'other' });
  const [link] = /http\S+/.exec((await caller.call('write', { n: 'mine' })).text);
  const page = await openConsole(t, gateway, { key: null });
  await enterKey(page, gateway.keys.agent);
  await page.getByRole('alert').getByText('Use admin.key').waitFor();
  await enterKey(page, gateway.keys.approver);
  await button(page, 'Sign out').waitFor();
  assert.ok(!(await page.evaluate('JSON.stringify([localStorage, sessionStorage])')).includes(gateway.keys.approver));
  const tab = await page.context().newPage();
  await tab.goto(link);
  await tab.locator('.detail .arguments').getByText('mine').waitFor();
  await button(tab, 'Sign out').click();
  await page.getByLabel('Key').waitFor();

  const { url } = await succeeded(gateway.api('POST', '/v1/gateway/console_links', {}));
  await tab.goto(url);
  await button(tab, 'Sign out').click();
  assert.doesNotMatch(tab.url(), /sign_in/);
  await tab.goto(url);
  await tab.getByText('This link was used already').waitFor();
});

test('an edit is a diff, a path shows its end, code has the part marked that asks, a tool says what it does, and Always what it covers', async (t) => {
  if (lacksBrowser(t)) return;
  const policies = toolset('mock', 'auto', { edit_file: 'always_ask' });
  const { gateway, caller } = await startScene(t, { mock: { tools: shownTools }, toolset: policies, gateway: unheld });
  for (const [tool, input] of Object.entries({ edit_file: longEdit, run_command: command, execute_sql: statements }))
    assert.ok(pendingId(await caller.call(tool, input)), tool);
  const page = await openConsole(t, gateway, { key: 'approver' });
  await page.getByText('Replaces lines in a text file.').waitFor();
  assert.deepEqual((await page.locator('.diff :is(del, ins)').allTextContents()).map((line) => line.slice(0, 12)), ['  line("3");', '  changed();']);
  await button(page, '188 unchanged lines').click();
  await until(async () => (await page.locator('.diff > *').count()) === 201);
  assert.match(await page.locator('.queue .gist').first().textContent(), /^path: ….{22}invoice\.ts, /);
  for (const part of ['git push origin feature', 'UPDATE orders SET paid = true WHERE id = 7']) {
    await page.keyboard.press('j');
    await page.locator('mark', { hasText: part }).waitFor();
    assert.deepEqual(await page.locator('mark').allTextContents(), [part]);
  }

  await page.keyboard.press('k');
  await page.locator('mark', { hasText: 'git push' }).waitFor();
  await button(page, 'Always…').click();
  await page.getByText('this allows `git push`').waitFor();
  await button(page, 'Always allow').click();
  await page.getByRole('link', { name: 'Controls' }).click();
  await page.locator('.row', { hasText: '`git push`' }).getByText('until revoked').waitFor();
});

test('a bulk allow shows its progress and stops at Cancel, ticks outrank the open call, and one caller is denied at once', async (t) => {
  if (lacksBrowser(t)) return;
  const { gateway, caller } = await startScene(t, { gateway: unheld });
  const other = await connect(gateway, { server: 'mock', key: 'other' });
  for (const n of times(6, Number)) await caller.call('write', { n });
  await Promise.all(times(150, (n) => other.call('write', { n })));
  const page = await openConsole(t, gateway, { key: 'approver' });
  await page.getByLabel('Caller').selectOption('agent');
  await page.getByText('6 open asks').waitFor();
  for (const index of [1, 2, 3, 4]) await page.getByLabel('Select', { exact: true }).nth(index).check();
  assert.equal(await button(page, 'Allow').count(), 0);

  const sent = [];
  const second = gate();
  await page.route(answers, async (route) => {
    if (sent.push(route.request()) === 2) await second.opened;
    await route.continue();
  });
  await page.keyboard.press('a');
  await button(page, 'Allow 4 calls').click();
  await page.getByText('1 of 4 answered').waitFor();
  await button(page, 'Cancel').click();
  await page.locator('dialog').waitFor({ state: 'detached' });
  second.open();
  await page.getByText('Cancelled. 2 of 4 calls were allowed.').waitFor();
  assert.deepEqual((await gateway.list('calls', { status: 'approved' })).map(({ input }) => input.n), [1, 2]);

  await button(page, 'Untick all').click();
  await page.getByLabel('Caller').selectOption('other');
  await page.getByText('150 open asks').waitFor();
  await page.getByLabel('Select all').check();
  await button(page, 'Deny selected').click();
  await gateway.confirm((await gateway.asks()).at(-1));
  await button(page, 'Deny').click();
  await page.getByText('149 of 150 calls were denied. Of the others: Your answer came too late: approver allowed it.').waitFor();
  assert.ok(sent.length < 20, `${sent.length} requests`);
  assert.equal((await gateway.asks()).length, 4);
});

test("whoever answers too late learns who was first, and an ask that is not one's own says so", async (t) => {
  if (lacksBrowser(t)) return;
  const rules = [{ id: 'two', effect: 'ask', tools: ['read'], approvers: ['ops'], min_approvals: 2 }];
  const auth = approvers({ ann: ['ops'], bob: ['ops'] });
  const { gateway, caller } = await startScene(t, { gateway: { ...unheld, rules, auth } });
  Object.assign(gateway.keys, { ann: keyOf('ann') });
  await caller.call('write', {});
  const forOps = pendingId(await caller.call('read', {}));
  const page = await openConsole(t, gateway, { key: 'ann' });
  await button(page, 'Deny').click();
  await succeeded(gateway.confirm((await gateway.asks())[0], 'allow', {}, keyOf('bob')));
  await caller.call('write', {});
  await button(page.locator('dialog'), 'Deny').click();
  await page.getByRole('alert').getByText('too late: bob allowed it. It has run.').waitFor();
  await button(page, 'Cancel').click();

  await page.keyboard.press('j');
  await button(page, 'Allow').click();
  await page.getByText('You have allowed this call. It waits for someone else.').waitFor();
  await page.getByText('ann allowed it so far').waitFor();

  const outsider = await openConsole(t, gateway, { key: 'approver', place: `#/asks/${forOps}` });
  await outsider.getByText('This ask is still open, but you are not among').waitFor();
  const admin = await openConsole(t, gateway, { place: `#/asks/${forOps}` });
  await admin.getByText('you are not among those who may allow it').waitFor();
  assert.deepEqual(await admin.locator('.answers button').allTextContents(), ['Deny instead…']);
});

test('a standing approval by default takes other writes to the file, shows its path, and is revoked alone', async (t) => {
  if (lacksBrowser(t)) return;
  const { gateway, caller } = await startScene(t, { gateway: unheld });
  for (const [path, content] of [['/srv/a', 'one'], ['/srv/a', 'two'], ['/srv/b', 'three']]) await caller.call('write', { path, content });
  const page = await openConsole(t, gateway, { key: 'approver' });
  await button(page, 'Allow for a while').click();
  await button(page.locator('dialog'), 'Allow').click();
  const [left] = await until(async () => (await gateway.asks()).length === 1 && gateway.asks());
  await succeeded(gateway.confirm(left, 'allow', { gateway: { for_seconds: 9000, same: ['/path'] } }));
  await page.getByRole('link', { name: 'Controls' }).click();
  await button(page.locator('.row', { hasText: 'path: /srv/b' }), 'Revoke').waitFor();
  await button(page.locator('.row', { hasText: 'path: /srv/a' }), 'Revoke').dblclick({ delay: 150 });
  await page.getByText('path: /srv/a').waitFor({ state: 'detached' });
  assert.deepEqual((await gateway.list('standing_approvals')).map((approval) => approval.tool_use_id), [left.id]);
});

test('an answer whose reply is lost still counts, and a gateway that hangs is said to', async (t) => {
  if (lacksBrowser(t)) return;
  const { gateway, caller } = await startScene(t, { gateway: unheld });
  await caller.call('write', {});
  const page = await openConsole(t, gateway, { key: 'approver' });
  await page.clock.install();
  await page.route(answers, (route) => route.fetch().then(() => route.abort()));
  await button(page, 'Allow').click();
  await page.getByText('Nothing needs an answer').waitFor();
  assert.equal(await page.getByRole('alert').count(), 0);

  const hung = gate();
  await page.route(/inbox/, hung.open);
  await hung.opened;
  await page.clock.fastForward(4100);
  await page.getByRole('alert').getByText('The gateway is not answering').waitFor();
});
