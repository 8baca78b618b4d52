// An auditor finds out in a browser what happened, and an admin what needs them.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { button, lacksBrowser, openConsole } from './support/browser.mjs';
import { makeCalls, planCalls, startEndings } from './support/every-ending.mjs';
import { scratchFolder, startScene, succeeded, toolset, until } from './support/index.mjs';

const shows = async (locator, expected) => {
  await until(async () => String(await locator.allTextContents()) === String(expected), 10).catch(() => {});
  assert.deepEqual(await locator.allTextContents(), expected);
};

test('the log finds every call on a file, says who answered and how each ended, and exports what was typed', async (t) => {
  if (lacksBrowser(t)) return;
  const { mock, start } = await startEndings(t);
  const gateway = await start();
  const plan = planCalls(7);
  await makeCalls(gateway, mock, plan);
  const newestFirst = plan.map(({ row }) => row).reverse();
  const page = await openConsole(t, gateway, { key: 'auditor', place: '#/log' });
  const finds = (holds) => shows(page.locator('.log .badges'), newestFirst.filter(holds).map(({ status }) => status.replace('_', ' ')));
  const go = (place) => page.goto(`${gateway.url}/#/${place}`);

  await page.getByLabel('Text in any value').fill('plan.md');
  const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Export matches as CSV').click()]);
  const touches = ({ input }) => JSON.stringify(input).includes('plan.md');
  assert.equal(readFileSync(await download.path(), 'utf8').trim().split('\n').length - 1, newestFirst.filter(touches).length);
  await finds(touches);

  await page.getByLabel('Text in any value').fill('');
  await page.getByLabel('Status').selectOption({ label: 'denied, by policy or a person' });
  await button(page, 'Search').click();
  const refused = newestFirst.filter(({ status }) => status === 'denied' || status === 'rejected');
  await shows(page.locator('.log .verdict'), refused.map(({ rule, answers: [answer] }) => `${answer ? `denied by ${answer.by} · ` : ''}rule ${rule}`));
  await go('log?decision=ask&outcome=completed');
  await finds(({ decision, status }) => decision === 'ask' && status === 'completed');

  await go('log?principle=fay');
  await page.getByRole('alert').getByText('principle: not a parameter').waitFor();
  await finds(() => false);
  await go('log?types=agent.mcp_tool_us');
  await page.getByText('Nothing in the log has the type “agent.mcp_tool_us”').waitFor();

  const moved = (await gateway.list('calls')).find((call) => call.ran_in_session_id);
  await go(`log?arg=/n=${moved.input.n}`);
  await page.locator('.log summary').click();
  await page.getByRole('link', { name: 'Its session' }).click();
  await page.locator('.timeline [aria-current=true]').getByRole('link', { name: 'a later one' }).click();
  await until(() => page.url().includes(moved.ran_in_session_id));
  await page.locator('.timeline [aria-current=true]').getByText(`Allowed by ${moved.answers[0].by}`, { exact: false }).last().waitFor();

  const running = (await gateway.list('calls', { status: 'running' }))[0];
  await go(`sessions/${running.session_id}`);
  await shows(page.locator('.timeline .badges').last(), ['running']);
  await gateway.kill();
});

test('a long search shows how far it has come, and can be stopped', async (t) => {
  if (lacksBrowser(t)) return;
  const { gateway } = await startScene(t);
  const page = await openConsole(t, gateway, { key: 'auditor' });
  await page.route(/gateway\/calls/, async (route) => {
    await new Promise((resolve) => setTimeout(resolve, 50));
    await route.fulfill({ json: { data: [], next_page: 'more', progress: { searched: 1, of: 4 } } }).catch(() => {});
  });
  await page.goto(`${gateway.url}/#/log?value=rare`);
  await page.getByText('Searched 25% of the log').waitFor();
  await button(page, 'Stop').click();
  await page.getByText('Nothing matches in the latest 25% of the log').waitFor();
});

test("the overview's span is whole and stays in a tool's link, and a suggestion has its rule", async (t) => {
  if (lacksBrowser(t)) return;
  const { gateway, caller } = await startScene(t, { gateway: { approvals: { hold_seconds: 0 } } });
  await caller.call('write', { to: 'ops', n: 0 });
  await succeeded(gateway.confirm((await gateway.asks())[0], 'allow', { gateway: { for_seconds: 60 } }));
  for (const n of [1, 2, 3]) await caller.call('write', { to: 'ops', n });
  const page = await openConsole(t, gateway, { key: 'auditor', place: '#/overview?span=30d' });
  await shows(page.locator('.tiles dd').filter({ hasNotText: ' s' }), ['4', '0', '1', '3', '25.0']);
  await page.getByRole('link', { name: 'mock / write' }).click();
  const start = Date.parse(new URLSearchParams(page.url().split('?')[1]).get('created_at[gte]'));
  const beyond = Date.now() - 30 * 86_400_000 - start;
  assert.ok(beyond >= 0 && beyond < 120_000, `${beyond}`);

  await page.getByRole('link', { name: 'Suggestions' }).click();
  await page.getByText('"id": "allow-mock-write"').waitFor();
  await shows(page.locator('.unused').first().locator('bdi'), ['mock', 'read']);
});

test("servers shows each agent's policy, rule files and limits, and every view what has changed, died or stopped", async (t) => {
  if (lacksBrowser(t)) return;
  const file = join(scratchFolder(t), 'rules.json');
  const limits = [{ id: 'slow', calls: 20, seconds: 60 }];
  writeFileSync(file, JSON.stringify({ rules: [{ id: 'trial', effect: 'deny', mode: 'observe', tools: ['write'] }], rate_limits: limits }));
  const { mock, gateway, caller } = await startScene(t, { mock: { tools: { read: {}, write: {}, old: {} } }, gateway: { rule_files: [file] } });
  const second = { name: 'Second', mcp_servers: gateway.config.mcp_servers, tools: [toolset('mock', 'always_allow')] };
  assert.ok(await gateway.reload({ ...gateway.config, gateway: { ...gateway.config.gateway, agents: [second] } }), gateway.log);
  const page = await openConsole(t, gateway, { place: '#/servers' });
  const tools = page.locator('.tools').first();
  await shows(tools.locator('.badges'), ['always allow', 'always allow', 'Test Agent always askSecond always allow']);
  await page.getByText('with their policy for Test Agent, Second').waitFor();
  await page.getByText('only observes: would deny').waitFor();
  await page.getByText('At most 20 calls in 60 s, for each principal').waitFor();

  await caller.tools();
  delete mock.tools.old;
  mock.broadcast('tools/list_changed');
  await until(async () => (await caller.tools()).length === 2);
  await page.getByText('The server no longer lists it').waitFor();
  await shows(tools.locator('.tool'), ['read', 'write']);

  await mock.stop();
  await page.getByRole('link', { name: 'Controls' }).click();
  await button(page, 'Stop calls…').click();
  await page.getByLabel('Server').press('Enter');
  await page.getByText('Name what to stop').waitFor();
  assert.deepEqual(await gateway.list('stops'), []);
  await page.getByLabel('Tool', { exact: true }).fill('wrote');
  await button(page, 'Stop').click();
  await page.getByText('did you mean "write"').waitFor();
  await page.getByLabel('Force it').check();
  await button(page, 'Stop').click();
  await button(page, 'Resume…').waitFor();
  await button(page, 'Stop calls…').click();
  await page.getByLabel('Stop every call').check();
  await button(page, 'Stop everything').click();
  await page.getByRole('link', { name: 'Inbox' }).click();
  await page.getByText('mock is down').waitFor();
  await shows(page.locator('.alerts a'), ['Everything is stopped', 'mock is down', '1 changed tool']);

  await page.getByText('Everything is stopped').click();
  await button(page.locator('.row', { hasText: 'All calls' }), 'Resume…').click();
  await button(page, 'Resume').click();
  await until(async () => String((await gateway.list('stops')).map(({ tool }) => tool)) === 'wrote');
});
