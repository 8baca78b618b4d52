// node tests/bench/fairness.mjs: while one principal sends the costliest input of each kind, how long do another's
// calls and /healthz take, on one loop thread?
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { builtIns, connect, message, openSession, send, startGateway, startMock, textResult, times, toolset } from '../interop/support/index.mjs';

const seconds = Number(process.env.BENCH_SECONDS ?? 4);
const mebibytes = (count) => count << 20;
const letters = (count) => Buffer.from(crypto.getRandomValues(new Uint8Array(65536)).map((byte) => 97 + (byte & 1))).toString().repeat(count >> 16);
const keys = { agent: 'flood-agent-0123456789', host: 'flood-host-0123456789' };

const tool = (name, makeArguments) => async (gateway) => {
  const caller = await connect(gateway, { key: keys.agent });
  const { body, headers } = caller.envelope('tools/call', { name: `flood__${name}`, arguments: makeArguments() });
  const text = typeof body === 'string' ? body : JSON.stringify(body);
  return () => caller.post(text, headers).done;
};
const host = (act) => async (gateway) => {
  const session = await openSession(gateway, { gateway: { external_id: 'flood', always_accept_messages: true } }, keys.host);
  return () => act(session);
};
const floods = {
  'Nothing': async () => () => sleep(100),
  '8 shell pipelines of 8,000 commands, under `auto`': tool('run', () => ({ steps: times(8, () => ({ command: 'a|'.repeat(8000) })) })),
  'A pipeline just too small for a worker': tool('run', () => ({ steps: [{ command: 'a|'.repeat(2000) }] })),
  '12 MiB against a costly pattern': tool('match', () => ({ text: letters(mebibytes(12)) })),
  '4 MiB of `[0,0,…]`, allowed': tool('keep', () => ({ values: new Array(mebibytes(2)).fill(0) })),
  '12 MiB of text, allowed': tool('keep', () => ({ text: 'some words '.repeat(mebibytes(12) / 11) })),
  '12 MiB of text, held': tool('hold', () => ({ text: 'some words '.repeat(mebibytes(12) / 11) })),
  'A result of 12 MiB': tool('fetch', () => ({})),
  "A host's `bash` of 900 KB": host((session) => session.hostRequest('POST', '/tool_uses', { name: 'bash', input: { command: 'a|'.repeat(450_000) } })),
  "A user's message of 4 MiB": host((session) => session.send([message('delete the file '.repeat(mebibytes(4) / 16))])),
};

const cleanUps = [];
const scope = { after: (work) => cleanUps.push(work) };

// The flood and its server have a process of their own, so that they do not delay this one's measurements.
async function flood(name) {
  const large = textResult('some words '.repeat(mebibytes(12) / 11));
  const done = () => textResult('done');
  const string = { type: 'string' };
  const mock = await startMock(scope, {
    tools: {
      run: { inputSchema: { type: 'object', properties: { steps: { type: 'array', items: { type: 'object', properties: { command: string } } } } }, run: done },
      match: { inputSchema: { type: 'object', properties: { text: { ...string, pattern: '[ab]*a[ab]{40}c' } } }, run: done },
      keep: { run: done },
      hold: { run: done },
      fetch: { run: () => large },
    },
  });
  mock.received.push = () => {};
  process.send(mock.server('flood'));
  const [url] = await once(process, 'message');
  const api = (method, path, body) => send(url + path, { method, headers: { 'x-api-key': keys.host, 'content-type': 'application/json' }, body: JSON.stringify(body) });
  const sendOnce = await floods[name]({ url, keys: {}, api });
  process.send('ready');
  for (let sent = 1; ; sent++) {
    const reply = await sendOnce();
    process.send({ sent, status: reply?.status });
  }
}

async function paced(act) {
  const waits = [];
  for (const end = Date.now() + seconds * 1000; Date.now() < end; await sleep(2)) {
    const began = performance.now();
    await act();
    waits.push(performance.now() - began);
  }
  return waits.sort((a, b) => a - b);
}

async function measure(name) {
  const flooder = spawn(process.execPath, [fileURLToPath(import.meta.url), name], { stdio: ['ignore', 'inherit', 'inherit', 'ipc'] });
  const [floodServer] = await once(flooder, 'message');
  const mock = await startMock(scope);
  const gateway = await startGateway(scope, {
    mcp_servers: [mock.server('mock'), floodServer],
    tools: [toolset('mock', 'always_allow'), toolset('flood', 'auto', { keep: 'always_allow', fetch: 'always_allow', hold: 'always_ask', match: 'always_ask' }), builtIns('auto')],
    gateway: { threads: 1, approvals: { hold_seconds: 0 }, auth: { keys: Object.entries(keys).map(([role, key]) => ({ name: `flood-${role}`, owner: 'flood', key, roles: [role] })) } },
  });
  const caller = await connect(gateway, { server: 'mock' });
  for (let warming = 0; warming < 200; warming++) await caller.call('read', {});
  flooder.send(gateway.url);
  await once(flooder, 'message');
  let progress = {};
  flooder.on('message', (latest) => (progress = latest));
  const [calls, probes] = await Promise.all([paced(() => caller.call('read', {})), paced(() => gateway.api('GET', '/healthz'))]);
  flooder.kill();
  const shown = [calls[Math.floor(calls.length * 0.99)], calls.at(-1), probes.at(-1)].map((wait) => wait.toFixed(1));
  console.log(`| ${name} | ${progress.sent ?? 0} | ${progress.status ?? ''} | ${shown.join(' | ')} |`);
  for (const work of cleanUps.splice(0).reverse()) await work();
}

if (process.send) {
  await flood(process.argv[2]);
} else {
  console.log('| One principal keeps sending | Sent | Status | Calls, p99 (ms) | Calls, longest | /healthz, longest |\n|---|--:|--:|--:|--:|--:|');
  for (const name of Object.keys(floods).filter((flooded) => flooded.includes(process.argv[2] ?? ''))) await measure(name);
}
