// The sign-in lives in the browser's local storage, which its tabs share. It is a pass or a provider's token, never a key,
// and is dropped after a day. There is no cookie, so no other site can borrow it.

interface Credential {
  token: string;
  refreshToken?: string;
  renewAt?: number;
  endsAt: number;
}

export interface Provider {
  authorization_endpoint: string;
  client_id: string;
  scope: string;
  audience: string;
  audience_parameter: string | null;
}

interface Attempt {
  state: string;
  verifier: string;
  place: string;
}

const signInPath = 'v1/gateway/sign_in';
const redirectUri = location.origin + location.pathname;

const day = 86_400_000;
const keep = (credential: Credential): void => localStorage.setItem('credential', JSON.stringify(credential));

function recall(): Credential | null {
  const credential = JSON.parse(localStorage.getItem('credential') ?? 'null') as Credential | null;
  if (!credential || credential.endsAt > Date.now()) return credential;
  localStorage.removeItem('credential');
  return null;
}

export const hasCredential = (): boolean => recall() !== null;

export function signOut(reason = ''): void {
  localStorage.removeItem('credential');
  dispatchEvent(new CustomEvent('signedout', { detail: reason }));
}

export async function faultOf(response: Response): Promise<string> {
  const body = (await response.json().catch(() => null)) as { error?: { message?: string } } | null;
  return body?.error?.message ?? `The gateway answered with status ${response.status}.`;
}

async function keepIssued(response: Response, earlier?: Credential): Promise<void> {
  if (!response.ok) throw new Error(await faultOf(response));
  const issued = (await response.json()) as { token: string; expires_in: number; refresh_token?: string };
  // Signed out while the token was being renewed.
  if (earlier && !hasCredential()) return;
  keep({
    token: issued.token,
    refreshToken: issued.refresh_token ?? earlier?.refreshToken,
    renewAt: Date.now() + issued.expires_in * 800,
    endsAt: earlier?.endsAt ?? Date.now() + day,
  });
}

function post(path: string, body: object, headers = {}): Promise<Response> {
  const request = {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body: JSON.stringify(body),
  };
  return fetch(path, { ...request, signal: AbortSignal.timeout(20_000) }).catch(() => {
    throw new Error('The gateway cannot be reached.');
  });
}

const redeem = async (grant: Record<string, string>, earlier?: Credential): Promise<void> =>
  keepIssued(await post(signInPath, grant), earlier);

export async function signInWithKey(key: string): Promise<void> {
  if (/^\S*[/.]\S*key$/.test(key)) throw new Error("That is a file's name. Enter the key that the file holds.");
  const response = await post('v1/gateway/console_passes', {}, { authorization: `Bearer ${key}` });
  if (response.status === 401) throw new Error('The gateway does not accept this key.');
  if (response.status === 403 && (await faultOf(response.clone())).includes('role')) {
    throw new Error(
      'This key is for an agent or a host, as agent.key is, and neither may answer its own calls. ' +
        'Use admin.key, or a key with the approver or auditor role.',
    );
  }
  await keepIssued(response);
}

async function renew(): Promise<void> {
  const credential = recall();
  if (!credential?.refreshToken || Date.now() < (credential.renewAt ?? Infinity)) return;
  await redeem({ refresh_token: credential.refreshToken }, credential)
    // The old token serves until the gateway refuses it.
    .catch(() => hasCredential() && keep({ ...credential, renewAt: Date.now() + 10_000 }));
}

export async function currentToken(): Promise<string> {
  // One request of one tab at a time, since a refresh token may be good for one use.
  if (recall()?.refreshToken) await navigator.locks.request('renewal', renew);
  return recall()?.token ?? '';
}

// Does nothing unless the address is a link from `mcpgate console`.
export async function followSignInLink(): Promise<void> {
  const code = /^#\/sign_in\/(\w+)/.exec(location.hash)?.[1];
  if (!code) return;
  history.replaceState(null, '', redirectUri);
  // A link that is opened twice has done its work.
  await redeem({ link_code: code }).catch((error: unknown) => {
    if (!hasCredential()) throw error;
  });
}

export async function findProvider(): Promise<Provider | null> {
  const response = await fetch(signInPath);
  return response.ok ? ((await response.json()) as { oidc: Provider | null }).oidc : null;
}

function base64Url(bytes: Uint8Array): string {
  return btoa(String.fromCharCode(...bytes))
    .replaceAll('+', '-')
    .replaceAll('/', '_')
    .replaceAll('=', '');
}

export async function leaveForProvider(provider: Provider): Promise<void> {
  if (!isSecureContext) throw new Error('Single sign-on needs the console to be served over HTTPS.');
  const random = (): string => base64Url(crypto.getRandomValues(new Uint8Array(32)));
  const attempt = { state: random(), verifier: random(), place: location.hash };
  sessionStorage.setItem('attempt', JSON.stringify(attempt));
  const challenge = await crypto.subtle.digest('SHA-256', new TextEncoder().encode(attempt.verifier));
  const url = new URL(provider.authorization_endpoint);
  const parameters = {
    response_type: 'code',
    client_id: provider.client_id,
    redirect_uri: redirectUri,
    scope: provider.scope,
    state: attempt.state,
    code_challenge: base64Url(new Uint8Array(challenge)),
    code_challenge_method: 'S256',
    ...(provider.audience_parameter && { [provider.audience_parameter]: provider.audience }),
  };
  for (const [name, value] of Object.entries(parameters)) if (value) url.searchParams.set(name, value);
  location.assign(url);
}

// Does nothing unless the provider has just sent the browser back.
export async function returnFromProvider(): Promise<void> {
  const reply = new URLSearchParams(location.search);
  if (!reply.has('state')) return;
  const attempt = JSON.parse(sessionStorage.getItem('attempt') ?? 'null') as Attempt | null;
  sessionStorage.removeItem('attempt');
  history.replaceState(null, '', redirectUri + (attempt?.place ?? ''));
  if (attempt?.state !== reply.get('state')) throw new Error('This sign-in was not started in this tab. Try again.');
  const code = reply.get('code');
  if (!code) throw new Error(`Sign-in was refused: ${reply.get('error_description') ?? reply.get('error')}`);
  await redeem({ code, code_verifier: attempt.verifier, redirect_uri: redirectUri });
}
