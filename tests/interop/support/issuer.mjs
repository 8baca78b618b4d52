// Identity providers on loopback: a bare one that signs whatever a test wants, and the real oidc-provider.
import assert from 'node:assert/strict';
import { constants, generateKeyPairSync, randomUUID, sign } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { send } from './http.mjs';
import { cleanUp, closeServer } from './lifetime.mjs';

export const mcpAudience = 'https://gateway.test/mcp';
export const people = { audience: 'https://gateway.test/people', client_id: 'console' };
export const encodePart = (part) => Buffer.from(typeof part === 'string' ? part : JSON.stringify(part)).toString('base64url');
export const inSeconds = (seconds) => Date.now() / 1000 + seconds;

export function newSigningKey(alg = 'ES256', modulusLength = 2048) {
  const { privateKey, publicKey } = alg.startsWith('ES')
    ? generateKeyPairSync('ec', { namedCurve: 'P-256' })
    : generateKeyPairSync('rsa', { modulusLength });
  return { alg, privateKey, jwk: { ...publicKey.export({ format: 'jwk' }), kid: randomUUID(), use: 'sig' } };
}

async function listen(t, handler) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  cleanUp(t, () => closeServer(server));
  return { server, url: `http://127.0.0.1:${server.address().port}` };
}

// `keys` is what it publishes, `fetches` how often it did, and `down` makes it drop every request.
// `grant(form)` gives the answer of its token endpoint.
export async function startIssuer(t) {
  const issuer = { keys: [newSigningKey()], fetches: 0, down: false };
  const { url } = await listen(t, async (request, response) => {
    if (issuer.down) return request.socket.destroy();
    if (request.url === '/token' && issuer.grant) {
      const answer = issuer.grant(Object.fromEntries(new URLSearchParams(await readText(request)))) || { error: 'invalid_grant' };
      return response.writeHead(answer.error ? 400 : 200).end(JSON.stringify(answer));
    }
    if (request.url === '/keys') issuer.fetches++;
    const body = {
      '/keys': { keys: issuer.keys.map((key) => key.jwk) },
      '/.well-known/openid-configuration': {
        issuer: url,
        jwks_uri: `${url}/keys`,
        authorization_endpoint: `${url}/authorize`,
        token_endpoint: `${url}/token`,
      },
    }[request.url];
    response.writeHead(body ? 200 : 404, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });
  issuer.oidc = (settings) => ({ auth: { oidc: { issuer: url, audience: mcpAudience, people, ...settings } } });
  // Claims given as a string are signed as they are.
  issuer.token = (claims = {}, { key = issuer.keys[0], header = {} } = {}) => {
    const usual = { iss: url, aud: mcpAudience, sub: 'ann', groups: [], exp: Math.floor(inSeconds(600)) };
    const text = [{ alg: key.alg, kid: key.jwk.kid, ...header }, typeof claims === 'string' ? claims : { ...usual, ...claims }]
      .map(encodePart)
      .join('.');
    const padding = key.alg.startsWith('PS') ? { padding: constants.RSA_PKCS1_PSS_PADDING, saltLength: 32 } : {};
    const signature = sign('sha256', Buffer.from(text), { key: key.privateKey, dsaEncoding: 'ieee-p1363', ...padding });
    return `${text}.${signature.toString('base64url')}`;
  };
  issuer.person = (sub, groups = []) => issuer.token({ sub, groups, aud: people.audience });
  return Object.assign(issuer, { url });
}

// `groups` is by account. A token's audience is the resource that was asked for.
export async function startProvider(t, groups, { tokenSeconds = 600 } = {}) {
  const { default: Provider } = await import('oidc-provider');
  const { server, url } = await listen(t);
  const provider = new Provider(url, {
    jwks: { keys: [newSigningKey('RS256').privateKey.export({ format: 'jwk' })] },
    cookies: { keys: [randomUUID()] },
    scopes: ['openid', 'offline_access', 'mcp'],
    clients: [
      {
        client_id: people.client_id,
        application_type: 'native',
        token_endpoint_auth_method: 'none',
        grant_types: ['authorization_code', 'refresh_token'],
        redirect_uris: ['http://127.0.0.1/callback'],
      },
    ],
    features: {
      registration: { enabled: true },
      resourceIndicators: {
        getResourceServerInfo: (_, audience) => ({ audience, scope: 'mcp', accessTokenFormat: 'jwt' }),
      },
    },
    ttl: { AccessToken: tokenSeconds, IdToken: 600, RefreshToken: 600, Grant: 600, Interaction: 600, Session: 600 },
    issueRefreshToken: () => true,
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub }) }),
    extraTokenClaims: (_, token) => ({ groups: groups[token.accountId] }),
  });
  server.on('request', provider.callback());

  // Does what a person does in a browser, and gives the URL to which the provider sends them back.
  async function signIn(address, login) {
    const cookies = new Map();
    for (let step = 0, body; address.startsWith(`${url}/`); step++) {
      const headers = { cookie: [...cookies.values()].join('; '), 'content-type': 'application/x-www-form-urlencoded' };
      const page = await send(address, { method: body ? 'POST' : 'GET', headers, body });
      for (const line of page.headers['set-cookie'] ?? []) cookies.set(line.split('=')[0], line.split(';')[0]);
      const prompt = /name="prompt" value="(\w+)"/.exec(page.body)?.[1];
      assert.ok(step < 12 && (prompt || page.headers.location), page.body);
      body = prompt && String(new URLSearchParams({ prompt, login, password: 'any' }));
      address = new URL(page.headers.location ?? address, url).href;
    }
    return new URL(address);
  }
  return { url, signIn };
}
