// Signing in to servers whose providers depart from the specification, against mocks that follow their documents.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { keyOf, keysOf, login, said, startProtected } from './support/accounts.mjs';
import { connect, startGateway, toolset } from './support/index.mjs';
import { startIssuer } from './support/issuer.mjs';
import { startReceiver } from './support/receiver.mjs';

// `arrange(scene)` makes the provider odd, and gives the server's `auth`.
async function startScene(t, arrange, issuer) {
  const scene = await startProtected(t);
  const gateway = await startGateway(t, {
    mcp_servers: [scene.mock.server('crm', { auth: { type: 'oauth', ...(await arrange(scene)) } })],
    tools: [toolset('crm', 'always_allow')],
    gateway: issuer?.oidc() ?? { auth: { keys: keysOf('alice') } },
  });
  const whoami = async (key = keyOf('alice')) => said(await (await connect(gateway, { server: 'crm', key })).call('whoami', {}));
  const tryLogin = () => login(gateway, 'crm', { user: 'alice' });
  const link = async () => {
    const { status, stderr } = await tryLogin();
    assert.equal(status, 0, stderr);
    assert.equal(await whoami(), 'alice');
  };
  const renew = async () => {
    scene.provider.accessTokens.clear();
    assert.equal(await whoami(), 'alice');
  };
  return { ...scene, gateway, whoami, tryLogin, link, renew };
}

const ownClient = (provider) => ({ client_id: 'gateway', client_secret: provider.clientSecret });
const withoutPkceMethods = { code_challenge_methods_supported: undefined };

function actAsEntra(provider) {
  provider.metadata = { ...withoutPkceMethods, token_endpoint: `${provider.url}/tenant/oauth2/v2.0/token`, scopes_supported: ['offline_access'] };
  provider.refuses = (sent) => sent.resource || sent.prompt === 'consent' || (sent.grant_type !== 'authorization_code' && !sent.scope);
  return { issuer: provider.url, ...ownClient(provider), scopes: ['api://crm/use'] };
}

// The server advertises a second address, whose metadata is the provider's.
async function advertiseAlias(t, { provider, resourceMetadata }, changes = {}) {
  const metadata = await (await fetch(`${provider.url}/.well-known/oauth-authorization-server`)).json();
  const alias = await startReceiver(t, () => ({ json: { ...metadata, ...changes } }));
  resourceMetadata.authorization_servers = [alias.url];
  return alias;
}

describe('a login', { concurrency: true }, () => {
  test('uses PKCE where the provider lists no methods, and stops where it lists only others', async (t) => {
    const { provider, link, tryLogin } = await startScene(t, () => ({}));
    provider.metadata = { code_challenge_methods_supported: ['plain'] };
    assert.match((await tryLogin()).stderr, /does not offer PKCE/);
    provider.metadata = withoutPkceMethods;
    await link();
    assert.equal(provider.authorizations[0].code_challenge_method, 'S256');
  });

  test('at Entra ID works, and is refreshed, with no further settings', async (t) => {
    const { provider, link, renew } = await startScene(t, (scene) => actAsEntra(scene.provider));
    await link();
    await renew();
    assert.equal(provider.grants('refresh_token')[0].scope, 'api://crm/use offline_access');
  });

  test('can leave out resource and prompt at any provider', async (t) => {
    const { link, renew } = await startScene(t, ({ provider, resourceMetadata }) => {
      provider.metadata = { scopes_supported: ['offline_access'] };
      provider.refuses = (sent) => 'resource' in sent || 'prompt' in sent;
      resourceMetadata.resource = 'api://crm';
      return { resource: false, authorization_parameters: { prompt: null } };
    });
    await link();
    await renew();
  });

  test('sends further parameters, as Google wants them', async (t) => {
    const { provider, link } = await startScene(t, () => ({ authorization_parameters: { access_type: 'offline', hd: 'a&b=c' } }));
    await link();
    assert.deepEqual([provider.authorizations[0].access_type, provider.authorizations[0].hd], ['offline', 'a&b=c']);
  });

  test('stops at metadata that names another issuer, and says what to set', async (t) => {
    const { provider, tryLogin } = await startScene(t, (scene) => advertiseAlias(t, scene).then(() => ({})));
    assert.match((await tryLogin()).stderr, new RegExp(`another issuer: ${provider.url}.*auth.issuer`));
  });

  const settlements = {
    "the metadata's issuer": ({ url }) => ({ issuer: url }),
    "the metadata's issuer and a client": (provider) => ({ issuer: provider.url, ...ownClient(provider) }),
    'the advertised issuer': (_, alias) => ({ issuer: alias.url }),
    'the endpoints': ({ url }) => ({ authorization_endpoint: `${url}/authorize`, token_endpoint: `${url}/token` }),
  };
  for (const [name, settle] of Object.entries(settlements)) {
    test(`goes past such metadata when the config names ${name}`, async (t) => {
      const { link, renew } = await startScene(t, async (scene) => settle(scene.provider, await advertiseAlias(t, scene)));
      await link();
      await renew();
    });
  }

  test("sends nothing to a token endpoint that the server's choice of metadata names in the issuer's place", async (t) => {
    const elsewhere = await startReceiver(t);
    const { link } = await startScene(t, async (scene) => {
      await advertiseAlias(t, scene, { token_endpoint: `${elsewhere.url}/token` });
      return { issuer: scene.provider.url, ...ownClient(scene.provider) };
    });
    await link();
    assert.deepEqual(elsewhere.requests, []);
  });
});

test("Entra ID exchanges a caller's token by its on-behalf-of grant", async (t) => {
  const issuer = await startIssuer(t);
  const arrange = ({ provider }) => ({ type: 'token_exchange', ...actAsEntra(provider) });
  const { gateway, provider, whoami } = await startScene(t, arrange, issuer);
  await gateway.awaitEvents('gateway.signing_keys_changed');
  const token = issuer.token();
  provider.subjectOf = (sent) => sent === token && 'ann';
  assert.equal(await whoami(token), 'ann');
  const grant = { grant_type: 'urn:ietf:params:oauth:grant-type:jwt-bearer', requested_token_use: 'on_behalf_of' };
  assert.deepEqual(provider.requests, [{ ...grant, assertion: token, scope: 'api://crm/use' }]);
});
