// Single sign-on in a browser, against a real OpenID provider.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { button, lacksBrowser, openConsole } from './support/browser.mjs';
import { send, startScene, until } from './support/index.mjs';
import { mcpAudience, people, startProvider } from './support/issuer.mjs';

async function startSignOn(t) {
  const provider = await startProvider(t, { 'on-call': ['ops'] });
  const registration = await send(`${provider.url}/reg`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({
      application_type: 'native',
      token_endpoint_auth_method: 'none',
      grant_types: ['authorization_code', 'refresh_token'],
      redirect_uris: ['http://127.0.0.1/'],
    }),
  });
  const oidc = {
    issuer: provider.url,
    audience: mcpAudience,
    people: { ...people, client_id: registration.json.client_id },
  };
  const gateway = { auth: { oidc }, approvals: { hold_seconds: 0 } };
  return { provider, ...(await startScene(t, { server: { approvers: ['ops'] }, gateway })) };
}

test('single sign-on returns to the linked ask, renews its token, and lets a named approver answer', async (t) => {
  if (lacksBrowser(t)) return;
  const { provider, gateway, caller } = await startSignOn(t);
  await caller.call('write', {});
  const [ask] = await gateway.asks();
  const page = await openConsole(t, gateway, { key: null, place: `#/asks/${ask.id}`, origins: [provider.url] });
  // The provider's own forms load fonts from the web, so they are filled in outside the browser.
  await page.route(`${provider.url}/**`, async (route) => {
    const { href: location } = await provider.signIn(route.request().url(), 'on-call');
    await route.fulfill({ status: 303, headers: { location } });
  });
  await page.clock.install();
  await button(page, 'Use single sign-on').click();
  await page.getByText('Only a member of ops').waitFor();
  assert.equal(page.url(), `${gateway.url}/#/asks/${ask.id}`);

  const token = () => page.evaluate('JSON.parse(localStorage.credential).token');
  const first = await token();
  await page.clock.fastForward(590_000);
  await until(async () => (await token()) !== first);
  await button(page, 'Allow').click();
  assert.equal((await gateway.awaitEvents('user.tool_confirmation'))[0].gateway.principal, 'on-call');
});

test('a code that this tab did not ask for is not redeemed', async (t) => {
  if (lacksBrowser(t)) return;
  const { gateway } = await startSignOn(t);
  const page = await openConsole(t, gateway, { key: null, place: '?code=other&state=other' });
  await page.getByText('was not started in this tab').waitFor();
  assert.equal(page.url(), `${gateway.url}/`);
  assert.deepEqual(await gateway.events('gateway.refused'), []);
});
