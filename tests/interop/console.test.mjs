// The console's files, sign-in and views. The inbox is in console-inbox.test.mjs.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { button, enterKey, lacksBrowser, openConsole } from './support/browser.mjs';
import { pendingId, send, startScene, until } from './support/index.mjs';

const answeredAtOnce = { approvals: { hold_seconds: 0 } };
const rules = [{ id: 'no-main', effect: 'deny', when: [{ arg: '/branch', equals: 'main' }], message: 'Not on main.' }];

// Two allowed calls, a denied one and an ask that has been allowed.
async function startHistory(t) {
  const scene = await startScene(t, { gateway: { ...answeredAtOnce, rules } });
  for (const branch of ['one', 'two', 'main']) await scene.caller.call('read', { branch });
  await scene.caller.call('write', { branch: 'three' });
  await scene.gateway.confirm((await scene.gateway.asks())[0]);
  return scene;
}

test('the page needs no key, allows no inline code or framing, and is refused to another origin', async (t) => {
  const { gateway } = await startScene(t);
  for (const path of ['/', '/console.js', '/console.css', '/icon.svg']) {
    const { status, headers } = await send(gateway.url + path, { method: 'GET' });
    assert.equal(status, 200);
    assert.match(headers['content-security-policy'], /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);
    assert.doesNotMatch(headers['content-security-policy'], /unsafe/);
    assert.equal(headers['set-cookie'], undefined);
  }
  const foreign = await gateway.api('GET', '/v1/gateway/inbox', undefined, {
    headers: { origin: 'https://example.com' },
  });
  assert.equal(foreign.status, 403);
});

test('the overview counts decisions, asking tools and answers, for auditors alone', async (t) => {
  const { gateway } = await startHistory(t);
  const overview = (query, key) => gateway.api('GET', `/v1/gateway/overview?${query}`, undefined, { key });
  const { json } = await overview('', 'auditor');
  const total = (decision) => json.decisions.reduce((sum, period) => sum + period[decision], 0);
  assert.deepEqual([json.period_seconds, total('allow'), total('ask'), total('deny')], [1800, 2, 1, 1]);
  assert.deepEqual(json.asking_tools, [{ server: 'mock', tool: 'write', asks: 1 }]);
  const [[ask], [answer]] = [
    await gateway.events(null, { decision: 'ask' }),
    await gateway.events('user.tool_confirmation'),
  ];
  assert.deepEqual(json.answer_milliseconds, [Date.parse(answer.processed_at) - Date.parse(ask.processed_at)]);

  assert.ok((await overview('since=0001-01-01T00:00:00Z')).json.decisions.length <= 62);
  for (const since of ['soon', '9999-01-01T00:00:00Z']) assert.equal((await overview(`since=${since}`)).status, 400);
  assert.equal((await overview('', 'approver')).status, 403);
});

test('a key signs in only with a role that the console serves, lasts a reload, and is forgotten at sign-out', async (t) => {
  if (lacksBrowser(t)) return;
  const { gateway, caller } = await startScene(t, { gateway: answeredAtOnce });
  await caller.call('write', {});
  const page = await openConsole(t, gateway, { key: null });
  await enterKey(page, 'wrong');
  await page.getByRole('alert').getByText('does not accept').waitFor();
  await enterKey(page, gateway.keys.host);
  await page.getByRole('alert').getByText('role').waitFor();
  await enterKey(page, gateway.keys.auditor);
  await page.getByText('Only an approver can answer').waitFor();
  await page.reload();
  await button(page, 'Sign out').click();
  await page.getByLabel('Key').waitFor();
  assert.equal(await page.evaluate('sessionStorage.length + localStorage.length + document.cookie.length'), 0);
});

test('the log is searched and exported, and leads to a session and from the overview', async (t) => {
  if (lacksBrowser(t)) return;
  const { gateway } = await startHistory(t);
  const page = await openConsole(t, gateway, { key: 'auditor', place: '#/overview', timezoneId: 'Asia/Kolkata' });
  const finds = (...gists) =>
    until(async () => {
      const shown = await page.locator('.log .gist, .log .empty').allTextContents();
      return shown.join() === gists.join();
    });
  await page.getByText('25.0').waitFor();
  await page.getByRole('link', { name: 'mock / write' }).click();
  await finds('branch: three');

  assert.equal(await page.getByLabel('Decision').inputValue(), 'ask');
  await page.getByLabel('Tool', { exact: true }).fill('read');
  await page.getByLabel('Decision').selectOption('allow');
  await page.getByLabel('From').fill('2020-01-01T05:30');
  await button(page, 'Search').click();
  await finds('branch: two', 'branch: one');
  assert.match(decodeURIComponent(page.url()), /created_at\[gte\]=2020-01-01T00:00:00/);
  await page.getByLabel('Argument').fill('/branch=one');
  await page.keyboard.press('Enter');
  await finds('branch: one');

  const exported = async (name) => {
    const [download] = await Promise.all([page.waitForEvent('download'), button(page, name).click()]);
    return download.path();
  };
  assert.match(
    (await gateway.cli(['audit', 'verify', '--file', await exported('Export all with proofs')])).stdout,
    /OK/,
  );
  const csv = readFileSync(await exported('Export matches as CSV'), 'utf8');
  assert.equal(csv.trim().split('\n').length, 2, csv);

  await page.getByRole('link', { name: 'Sessions' }).click();
  await page.getByRole('link', { name: /test-caller/ }).click();
  await page.locator('.timeline summary', { hasText: 'branch: three' }).click();
  await page.getByText(/Allowed by approver after/).waitFor();
  assert.deepEqual(await page.locator('.timeline .badges').allTextContents(), ['', 'completed', 'completed', 'denied', 'approved']);
});

test('a changed tool is accepted as it was reviewed, and not if it has changed again', async (t) => {
  if (lacksBrowser(t)) return;
  const taking = (name) => ({ inputSchema: { type: 'object', properties: { [name]: { type: 'string' } } } });
  const { mock, gateway, caller } = await startScene(t, {
    mock: { tools: { read: taking('id') } },
    gateway: { ...answeredAtOnce, rules },
  });
  const change = (name) => {
    mock.tools.read = taking(name);
    mock.broadcast('tools/list_changed');
    return until(
      async () => (await caller.tools()) && (await gateway.list('tools'))[0].current.inputSchema.properties[name],
    );
  };
  await caller.tools();
  await change('copy_to');
  const page = await openConsole(t, gateway, { place: '#/servers' });
  await page.getByText('Not on main.').waitFor();
  await button(page, 'Accept…').click();
  const changedLines = async () =>
    (await page.locator('dialog del, dialog ins').allTextContents()).map((line) => line.trim());
  assert.deepEqual(await changedLines(), ['"id": {', '"copy_to": {']);

  await change('send_to');
  await button(page, 'Accept').click();
  await page.getByText('changed again since it was reviewed').waitFor();
  assert.ok(pendingId(await caller.call('read', {})));
  await button(page, 'Cancel').click();
  await page.locator('ins', { hasText: 'send_to' }).waitFor();
  await button(page, 'Accept…').click();
  await button(page, 'Accept').click();
  await page.getByText('Changes to review').waitFor({ state: 'detached' });
  assert.equal((await caller.call('read', { send_to: 'x' })).text, '{"send_to":"x"}');
});

test('an admin stops a tool and resumes it', async (t) => {
  if (lacksBrowser(t)) return;
  const { gateway, caller } = await startScene(t);
  const page = await openConsole(t, gateway, { place: '#/controls' });
  await button(page, 'Stop calls…').click();
  await page.getByLabel('Tool').fill('read');
  await page.getByLabel('Message').fill('Under repair.');
  await button(page, 'Stop').click();
  await button(page, 'Resume…').click();
  assert.match((await caller.call('read', {})).text, /denied.*Under repair/);
  await button(page, 'Resume').click();
  await page.getByText('Nothing is stopped').waitFor();
  assert.equal((await caller.call('read', {})).text, '{}');
});
