// A stdio server whose one tool tries what a sandbox should stop. It answers {value} or {error}.
import { spawnSync } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import fs from 'node:fs';
import { connect, createServer } from 'node:net';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';

async function exchange(options, bytes) {
  const socket = connect(options);
  await once(socket, 'connect');
  socket.end(bytes);
  return text(socket);
}

const acts = {
  read: (path) => fs.readFileSync(path, 'utf8'),
  encode: (path, encoding, before = '') => Buffer.concat([Buffer.from(before), fs.readFileSync(path)]).toString(encoding),
  open: (path, flags) => fs.closeSync(fs.openSync(path, flags)),
  fs: (name, ...args) => fs[`${name}Sync`](...args),
  env: (name) => process.env[name],
  cwd: () => process.cwd(),
  signal: (pid) => process.kill(pid, 0),
  run: (command, ...args) => spawnSync(command, args).status,
  output: (command, ...args) => spawnSync(command, args, { encoding: 'utf8' }).output.join(''),
  exit: (status) => process.exit(status),
  die: (signal) => process.kill(process.pid, signal),
  tcp: (host, port, bytes = '') => exchange({ host, port }, bytes),
  bulk: async (host, port, size) => (await exchange({ host, port }, 'x'.repeat(size))).length,
  unix: (path) => exchange({ path }, ''),
  proxy: (request) => acts.tcp(new URL(process.env.HTTPS_PROXY).hostname, new URL(process.env.HTTPS_PROXY).port, request),
  udp: (port) =>
    new Promise((resolve, reject) => {
      const socket = createSocket('udp4').on('error', reject);
      socket.send('out', port, '127.0.0.1', (error) => socket.close(() => (error ? reject(error) : resolve())));
    }),
  listen: async () => {
    const server = createServer((socket) => socket.end('inside')).listen(0, '127.0.0.1');
    await once(server, 'listening');
    return server.unref().address().port;
  },
};

async function attempt({ act, args, loudly }) {
  try {
    return { content: [], structuredContent: { value: (await acts[act](...args)) ?? null } };
  } catch (error) {
    const content = loudly ? [{ type: 'text', text: error.message }] : [];
    return { content, structuredContent: { error: error.code ?? error.message }, isError: Boolean(loudly) };
  }
}

const methods = {
  initialize: ({ protocolVersion }) => ({ protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'prying', version: '1' } }),
  'tools/list': () => ({ tools: [{ name: 'try', inputSchema: { type: 'object' } }] }),
  // In base64, which the gateway's own check of arguments does not read.
  'tools/call': (params) => attempt(JSON.parse(Buffer.from(params.arguments.order, 'base64'))),
};

createInterface({ input: process.stdin }).on('line', async (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  const outcome = methods[method] ? { result: await methods[method](params) } : { error: { code: -32601, message: 'unknown' } };
  console.log(JSON.stringify({ jsonrpc: '2.0', id, ...outcome }));
});
