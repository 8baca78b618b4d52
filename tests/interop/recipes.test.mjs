// The manual's recipes for identity providers, against mocks that behave as each provider's documents say.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { connect, projectRoot, send, startScene, until } from './support/index.mjs';
import { startIssuer } from './support/issuer.mjs';

const manual = readFileSync(join(projectRoot, 'docs/sign-in.md'), 'utf8');
const recipeText = (provider) => new RegExp(`^### ${provider}\\n[^]*?\`\`\`json\\n([^]*?)\`\`\``, 'm').exec(manual)[1];

async function startWithRecipe(t, provider, more = () => ({})) {
  const issuer = await startIssuer(t);
  const { gateway } = await startScene(t, { env: { ENTRA_SECRET: 'made-up-secret-0123' } });
  const recipe = JSON.parse(recipeText(provider).replaceAll('https://gw.example.com', gateway.url));
  const oidc = { ...recipe, issuer: issuer.url, people: { ...recipe.people, issuer: issuer.url, loopback_port: 0 }, ...more(gateway) };
  assert.ok(await gateway.reload({ ...gateway.config, gateway: { auth: { oidc } } }), gateway.log);
  await gateway.awaitEvents('gateway.signing_keys_changed');
  const metadata = async (path) => (await send(`${gateway.url}/.well-known/oauth-protected-resource${path}`, { method: 'GET' })).json;
  const refresh = () => gateway.api('POST', '/v1/gateway/sign_in', { refresh_token: 'earlier' }, { key: null });
  return { issuer, gateway, oidc, metadata, refresh };
}

for (const provider of ['Keycloak', 'Okta', 'Auth0', 'Entra ID']) {
  test(`the ${provider} recipe asks for refresh tokens, and names each endpoint as its own resource`, async (t) => {
    const { gateway, metadata } = await startWithRecipe(t, provider);
    for (const path of ['/mcp', '/mcp/mock']) {
      const { resource, scopes_supported: scopes } = await metadata(path);
      assert.equal(resource, gateway.url + path);
      assert.ok(scopes.includes('offline_access'));
    }
    assert.match((await gateway.api('GET', '/v1/gateway/sign_in')).json.oidc.scope, /\boffline_access\b/);
  });
}

test('Keycloak lets in someone whose token has no groups, though a group chooses an agent', async (t) => {
  const { issuer, gateway, oidc } = await startWithRecipe(t, 'Keycloak', () => ({ groups: [{ group: 'a', agent: 'Test Agent' }] }));
  const caller = await connect(gateway, { server: 'mock', key: issuer.token({ aud: oidc.audience, groups: undefined }) });
  assert.equal((await caller.call('read', {})).text, '{}');
});

test('Entra ID gets the scope at a refresh, a redirect to localhost, and a scope of the resource that a host sends', async (t) => {
  const { issuer, gateway, oidc, metadata, refresh } = await startWithRecipe(t, 'Entra ID');
  issuer.grant = ({ scope }) => ({ access_token: issuer.token({ oid: 'ann', aud: scope === oidc.people.scope ? oidc.people.audience : 'graph' }) });
  assert.equal((await refresh()).status, 200);
  assert.equal((await metadata('/mcp/mock')).scopes_supported[0], `${gateway.url}/mcp/mock/use`);

  const login = gateway.launch(['login']);
  const address = new URL(await until(() => /^(http\S+)\n/m.exec(login.stdout)?.[1]));
  const back = address.searchParams.get('redirect_uri');
  assert.match(back, /^http:\/\/localhost:\d+\/callback$/);
  issuer.grant = (form) => form.redirect_uri === back && { access_token: issuer.token({ oid: 'ann', aud: oidc.people.audience }) };
  login.child.stdin.write(`${back}?code=c&state=${address.searchParams.get('state')}\n`);
  assert.match((await login.exited).stdout, /Signed in .* as ann/);
});

test('a refresh goes without the scope if the provider refuses that', async (t) => {
  const { issuer, oidc, refresh } = await startWithRecipe(t, 'Keycloak');
  issuer.grant = ({ scope }) => (scope ? { error: 'invalid_scope' } : { access_token: issuer.token({ aud: oidc.people.audience }) });
  assert.equal((await refresh()).status, 200);
});

test('of several configured resources an endpoint announces its own, or else the first', async (t) => {
  const { gateway, metadata } = await startWithRecipe(t, 'Auth0', ({ url }) => ({ resource: [`${url}/mcp`, `${url}/mcp/mock`] }));
  assert.equal((await metadata('/mcp/mock')).resource, `${gateway.url}/mcp/mock`);
  assert.equal((await metadata('/mcp/other')).resource, `${gateway.url}/mcp`);
});
