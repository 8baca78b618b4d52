// An approver answers real held calls in a browser.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { builtIns, openSession } from './support/api.mjs';
import { button, lacksBrowser, openConsole } from './support/browser.mjs';
import { denial, exact, startGateway, startScene, until } from './support/index.mjs';

const patient = { gateway: { approvals: { hold_seconds: 250 } } };
const rows = (page) => page.locator('.queue li');
const shownArguments = (page) => page.locator('.detail > .scroll > section > .arguments');
const readyFor = async (page, text) => {
  await shownArguments(page).getByText(text, { exact: true }).waitFor();
  await until(() => button(page, 'Allow').isEnabled());
};

// Held calls of the tool "write", in order.
async function hold({ gateway, caller }, ...inputs) {
  const held = [];
  for (const input of inputs) {
    const before = (await gateway.asks()).length;
    held.push(caller.beginCall('write', input));
    held.at(-1).ask = await until(async () => (await gateway.asks())[before]);
  }
  return held;
}

test('a held call appears with its session and is allowed, and the next is denied with a message', async (t) => {
  if (lacksBrowser(t)) return;
  const { mock, gateway, caller } = await startScene(t, patient);
  const page = await openConsole(t, gateway, { key: 'approver' });
  await page.getByText('Nothing needs an answer').waitFor();
  assert.deepEqual(await page.locator('.top nav a').allTextContents(), ['Inbox', 'Controls']);

  await caller.call('read', { note: 'earlier' });
  const first = caller.beginCall('write', { note: 'first' });
  await readyFor(page, 'first');
  await page.locator('.timeline').getByText('note: earlier').waitFor();
  assert.match(await page.locator('.detail').innerText(), /mock \/ write[^]*agent[^]*caller is waiting[^]*always ask/);
  assert.equal(await page.title(), '(1) mcpgate');
  assert.equal(mock.calls('write').length, 0);
  await button(page, 'Allow').click();
  assert.equal((await first.done).text, '{"note":"first"}');

  const second = caller.beginCall('write', { note: 'second' });
  await readyFor(page, 'second');
  await page.keyboard.press('d');
  await page.getByLabel('Message to the agent').pressSequentially('Ask a day ahead.');
  await page.keyboard.press('Enter');
  assert.equal((await second.done).text, `${denial('write')} Ask a day ahead.`);
  assert.equal(mock.calls('write').length, 1);
});

test('arguments show as text, with their digits, their order and every unseen character', async (t) => {
  if (lacksBrowser(t)) return;
  const scene = await startScene(t, patient);
  const markup = '<img src=x onerror="document.title=1"><b>bold</b>';
  const members = [
    ['"html"', JSON.stringify(markup), markup],
    ['"9"', '9007199254740993', '9007199254740993'],
    ['"1"', '1.10E+400', '1.10E+400'],
    ['"__proto__"', '-0.0', '-0.0'],
    ['"file"', '"a\\u202eb\\u200bc\\udb40\\udc41d\\u00a0e\\r\\\\"', 'aU+202EbU+200BcU+E0041dU+00A0eU+000D\\'],
    ['"padded"', JSON.stringify(`a${'\n'.repeat(300)}b`), 'a300 line breaks\nb'],
    ['"long"', JSON.stringify(`${'x'.repeat(8000)}tail`), `${'x'.repeat(8000)}4 more characters are not shown`],
  ];
  await hold(scene, exact(`{${members.map(([key, value]) => `${key}:${value}`)}}`));
  const page = await openConsole(t, scene.gateway);
  await readyFor(page, markup);
  const shown = shownArguments(page);
  assert.deepEqual(
    await shown.locator('dt').allTextContents(),
    members.map(([key]) => JSON.parse(key)),
  );
  assert.deepEqual(
    await shown.locator('dd').allTextContents(),
    members.map((member) => member[2]),
  );
  assert.equal(await page.locator('main img, main b').count(), 0);
  await page.getByText('The arguments go on below').waitFor();
  await shown.getByRole('button').click();
  await shown.getByText(/xtail$/).waitFor();
});

test('when the list changes, no row moves under the pointer and no key answers another call', async (t) => {
  if (lacksBrowser(t)) return;
  const scene = await startScene(t, patient);
  const [first, second, third] = await hold(scene, { n: 'first' }, { n: 'second' }, { n: 'third' });
  const page = await openConsole(t, scene.gateway);
  await page.clock.install();
  await readyFor(page, 'first');
  const place = await rows(page).nth(2).boundingBox();
  await rows(page).nth(2).hover();

  await scene.gateway.confirm(first.ask, 'deny');
  await page.getByText('This ask is no longer open').waitFor();
  await page.keyboard.press('a');
  await page.keyboard.press('j');
  await readyFor(page, 'second');
  await page.clock.fastForward(10_000);
  await page.waitForResponse(/inbox/);
  assert.deepEqual(await rows(page).filter({ hasText: 'third' }).boundingBox(), place);

  // With the page's time stopped, the call that comes up next stays as new as it is for a double press.
  await page.clock.pauseAt(Date.now() + 60_000);
  await page.keyboard.press('a');
  await shownArguments(page).getByText('third').waitFor();
  await page.keyboard.press('a');
  assert.ok(await button(page, 'Allow').isDisabled());
  assert.equal((await second.done).text, '{"n":"second"}');
  assert.deepEqual(
    (await scene.gateway.asks()).map(({ id }) => id),
    [third.ask.id],
  );
});

test('several calls are answered at once, and one that arrives meanwhile is not among them', async (t) => {
  if (lacksBrowser(t)) return;
  const scene = await startScene(t, patient);
  const held = await hold(scene, { n: 'one' }, { n: 'two' });
  const page = await openConsole(t, scene.gateway);
  await readyFor(page, 'one');
  for (const key of ['x', 'j', 'x']) await page.keyboard.press(key);
  await page.getByText('2 selected').waitFor();
  await page.keyboard.press('Shift+A');
  const [late] = await hold(scene, { n: 'late' });
  await rows(page).getByText('n: late').waitFor();
  assert.deepEqual(await page.locator('dialog dd').allTextContents(), ['one', 'two']);
  await button(page, 'Allow 2 calls').click();
  for (const call of held) assert.equal((await call.done).result.isError, undefined);
  assert.deepEqual(
    (await scene.gateway.asks()).map(({ id }) => id),
    [late.ask.id],
  );
});

test('allowing for a while covers calls with the same chosen arguments, until it is revoked', async (t) => {
  if (lacksBrowser(t)) return;
  const scene = await startScene(t, patient);
  const [held] = await hold(scene, { 'to/~': 'ops', text: 'one' });
  const page = await openConsole(t, scene.gateway, { key: 'approver' });
  await button(page, 'Allow for a while').click();
  await page.getByLabel('text: one').uncheck();
  await button(page.locator('dialog'), 'Allow').click();
  await held.done;
  assert.equal((await scene.caller.call('write', { 'to/~': 'ops', text: 'two' })).text, '{"to/~":"ops","text":"two"}');

  await page.getByRole('link', { name: 'Controls' }).click();
  await page.getByText('to~1~0: ops').waitFor();
  await button(page, 'Revoke').click();
  await page.getByText('Nothing is allowed for a while').waitFor();
  assert.deepEqual(await scene.gateway.list('standing_approvals'), []);
});

test('on a phone, a link leads through sign-in to its ask, whose hidden part can be revealed', async (t) => {
  if (lacksBrowser(t)) return;
  const scene = await startScene(t, { gateway: { approvals: { hold_seconds: 0 } } });
  const secret = ['ghp', 'aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xY1zA3'].join('_');
  const [, { ask }] = await hold(scene, { n: 'other' }, { token: secret, wide: 'w'.repeat(500) });
  const phone = { viewport: { width: 360, height: 700 }, hasTouch: true, isMobile: true };
  const page = await openConsole(t, scene.gateway, { key: 'approver', place: `#/asks/${ask.id}`, ...phone });
  await page.getByText('Part of this call is hidden').waitFor();
  await page.getByText('The caller has stopped waiting').waitFor();
  assert.ok(!(await page.content()).includes(secret));
  await button(page, 'Reveal').tap();
  await readyFor(page, secret);
  assert.equal((await scene.gateway.events('gateway.input_revealed'))[0].gateway.principal, 'approver');
  assert.ok(await page.locator('.scroll').evaluate((pane) => pane.scrollWidth <= 360));

  await button(page, 'Allow').tap();
  await rows(page).getByText('n: other').waitFor();
  assert.equal((await scene.gateway.events('user.tool_confirmation'))[0].tool_use_id, ask.id);
  await page.goto(`${scene.gateway.url}/#/asks/sevt_gone`);
  await page.getByText('This ask is not in the inbox').waitFor();
});

test("a host's own tool shows with the user's words, also when its input is very large", async (t) => {
  if (lacksBrowser(t)) return;
  const gateway = await startGateway(t, { tools: [builtIns('always_ask')] });
  const session = await openSession(gateway);
  await session.say('Write <i>the</i> notes.');
  const input = { content: 'a\u200b'.repeat(250_000), file_path: '/srv/notes.txt' };
  const use = await session.use('write', input);

  const page = await openConsole(t, gateway, { key: 'approver' });
  await readyFor(page, '/srv/notes.txt');
  await page.getByText('492,000 more characters are not shown').waitFor();
  assert.equal(await page.locator('blockquote').textContent(), 'Write <i>the</i> notes.');
  await page.keyboard.press('a');
  assert.equal((await gateway.awaitEvents('user.tool_confirmation'))[0].tool_use_id, use.id);
});
