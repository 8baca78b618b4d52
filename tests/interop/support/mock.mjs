// A scriptable MCP server inside the test's process. It records every message's bytes, and outlives the gateway.
import { once } from 'node:events';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { metaKey, revisions } from './caller.mjs';
import { parseOrUndefined, stringify } from './json.mjs';
import { cleanUp, scratchFolder } from './lifetime.mjs';
import { Call, InputRequired, RpcError, textResult } from './mock-call.mjs';
import { httpListener, stdioListener } from './mock-wires.mjs';

const echo = (call) => textResult(call.rawArguments ?? 'no arguments');

class Mock {
  serverInfo = { name: 'mock', version: '1' };
  // Every message, as a Call: raw, message, params, arguments, rawArguments, headers, cancelled.
  received = [];
  // The pid and env of each stdio process that has started.
  processes = [];
  sessions = new Set();
  streams = new Set();
  questions = new Map();
  #sockets = new Set();
  #listener;

  // `tools` maps a name to its definition and a `run(call)`, by default an echo of the arguments' bytes.
  // `methods` maps any method to a handler. `intercept(request, response, body)` is true if it answered on HTTP itself.
  constructor({ transport = 'http', era = 'legacy', revision = revisions[era], ...rest }) {
    const capabilities = { tools: { listChanged: true } };
    Object.assign(this, { transport, revision, capabilities, tools: { read: {}, write: {} }, methods: {} }, rest);
    this.modern = revision === revisions.modern;
  }

  // An entry for `mcp_servers`.
  server(name, settings = {}) {
    if (this.transport === 'http') return { type: 'url', name, url: `http://127.0.0.1:${this.port}/mcp`, ...settings };
    const pipe = fileURLToPath(new URL('stdio-pipe.mjs', import.meta.url));
    return { type: 'stdio', name, command: process.execPath, args: [pipe, this.socketPath], ...settings };
  }

  requests(method) {
    return this.received.filter((call) => call.message.method === method);
  }

  // The executions so far, of one tool or all. A later round of a call is not another one.
  calls(tool) {
    return this.requests('tools/call').filter(
      ({ params }) => (tool ?? params.name) === params.name && !params.requestState,
    );
  }

  // To every client that listens.
  broadcast(name, params = {}) {
    for (const wire of this.streams) {
      const _meta = this.modern ? { [metaKey('subscriptionId')]: wire.subscriptionId } : undefined;
      wire.write(stringify({ jsonrpc: '2.0', method: `notifications/${name}`, params: { ...params, _meta } }));
    }
  }

  // After `stop`, on the same address.
  async start() {
    this.#listener = this.transport === 'http' ? httpListener(this) : stdioListener(this);
    this.#listener.on('connection', (socket) => {
      this.#sockets.add(socket.on('error', () => {}).on('close', () => this.#sockets.delete(socket)));
    });
    this.#listener.listen(this.transport === 'http' ? { host: '127.0.0.1', port: this.port ?? 0 } : this.socketPath);
    await once(this.#listener, 'listening');
    this.port = this.#listener.address().port;
    return this;
  }

  stop() {
    this.sessions.clear();
    for (const socket of this.#sockets) socket.destroy();
    return new Promise((resolve) => this.#listener.close(resolve));
  }

  async receive(raw, wire) {
    const message = parseOrUndefined(raw) ?? {};
    const call = (wire.call = new Call(this, raw, message, wire));
    this.received.push(call);
    if (message.method === 'notifications/cancelled') {
      const named = this.received.findLast(
        (earlier) => earlier.message.method && earlier.message.id === call.params.requestId,
      );
      if (named) named.cancelled = true;
    }
    if (message.method === undefined) this.questions.get(message.id)?.(message);
    if (message.method === undefined || message.id === undefined) return wire.accept();
    try {
      wire.end(call.responseText(await (this.methods[message.method] ?? this.#builtIn(message.method))(call)));
    } catch (thrown) {
      if (thrown instanceof InputRequired) return wire.end(call.responseText(thrown.result));
      if (!(thrown instanceof RpcError)) throw thrown;
      const error = { code: thrown.code, message: thrown.message };
      wire.end(stringify({ jsonrpc: '2.0', id: message.id, error }), this.modern && error.code === -32601 ? 404 : 200);
    }
  }

  definitions() {
    return Object.entries(this.tools).map(([name, tool]) => ({
      name,
      inputSchema: { type: 'object' },
      ...tool,
      run: undefined,
    }));
  }

  #builtIn(method) {
    const { capabilities, instructions, serverInfo } = this;
    const unknown = () => Promise.reject(new RpcError(-32601, 'Method not found'));
    const modern = {
      'server/discover': () => ({ supportedVersions: [this.revision], capabilities, instructions }),
      'subscriptions/listen': (call) => {
        const subscriptionId = call.message.id;
        this.streams.add(Object.assign(call.wire, { subscriptionId }));
        const _meta = { [metaKey('subscriptionId')]: subscriptionId };
        call.notify('subscriptions/acknowledged', { notifications: call.params.notifications, _meta });
        return call.never();
      },
    };
    const legacy = {
      initialize: (call) => {
        call.wire.openSession?.(this.sessions);
        return { protocolVersion: this.revision, capabilities, serverInfo, instructions };
      },
      ping: () => ({}),
      'logging/setLevel': () => ({}),
      'resources/subscribe': () => ({}),
      'resources/unsubscribe': () => ({}),
    };
    const both = {
      'tools/list': () => ({ tools: this.definitions() }),
      'tools/call': (call) => (this.tools[call.params.name]?.run ?? echo)(call),
    };
    return both[method] ?? (this.modern ? modern : legacy)[method] ?? unknown;
  }
}

// Start it before the gateway, so that it stops after it.
export async function startMock(t, options = {}) {
  const socketPath = options.transport === 'stdio' ? join(scratchFolder(t), 'mock') : undefined;
  const mock = await new Mock({ ...options, socketPath }).start();
  cleanUp(t, () => mock.stop());
  return mock;
}
