// The server that the conformance suite tests, on the official SDK.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { localhostHostValidation, toNodeHandler } from '@modelcontextprotocol/node';
import * as sdk from '@modelcontextprotocol/server';
import { cleanUp } from '../support/index.mjs';
import { prompts, resources, template, tools } from './catalog.mjs';
import { serveTask, tasksExtension, taskTools } from './tasks.mjs';

// Compiled once, since the modern era builds a server for each request and some checks wait only half a second.
const definitions = Object.entries({ ...tools, ...taskTools }).map(([name, { inputSchema = { type: 'object' } }]) => [
  name,
  { description: name, inputSchema: sdk.fromJsonSchema(inputSchema) },
]);

function build(notify) {
  const capabilities = {
    resources: { subscribe: true, listChanged: true },
    prompts: { listChanged: true },
    completions: {},
    logging: {},
    extensions: tasksExtension,
  };
  const high = new sdk.McpServer({ name: 'conformance-fixture', version: '1' });
  for (const [name, settings] of definitions) high.registerTool(name, settings, () => {});
  const { server } = high;
  server.registerCapabilities(capabilities);
  const handlers = {
    // In place of McpServer's own, which would turn protocol errors into results.
    'tools/call': ({ name, arguments: args = {} }, { mcpReq, http }) =>
      (tools[name] ?? taskTools[name]).run(args, { ...mcpReq, closeStream: http?.closeSSE }, notify),
    'prompts/list': () => ({
      prompts: Object.entries(prompts).map(([name, made]) => ({ name, description: name, arguments: made.arguments })),
    }),
    'prompts/get': ({ name, arguments: args = {} }, { mcpReq }) => prompts[name].run(args, mcpReq),
    'resources/list': () => ({
      resources: Object.entries(resources).map(([uri, { mimeType }]) => ({
        uri,
        name: uri,
        description: uri,
        mimeType,
      })),
    }),
    'resources/templates/list': () => ({ resourceTemplates: [template.listed] }),
    'resources/read': ({ uri }) => {
      const content = resources[uri] ?? template.read(uri);
      if (!content) throw new sdk.ResourceNotFoundError(uri);
      return { contents: [{ uri, ...content }] };
    },
    'resources/subscribe': () => ({}),
    'resources/unsubscribe': () => ({}),
    'completion/complete': () => ({ completion: { values: ['paris', 'park'], total: 2, hasMore: false } }),
  };
  for (const [method, handle] of Object.entries(handlers))
    server.setRequestHandler(method, (request, context) => handle(request.params, context));
  return high;
}

function eventStore() {
  const events = [];
  return {
    storeEvent: async (stream, message) => String(events.push({ stream, message })),
    async replayEventsAfter(last, { send }) {
      const { stream } = events[last - 1];
      for (const [index, event] of events.entries())
        if (index >= last && event.stream === stream) await send(String(index + 1), event.message);
      return stream;
    },
  };
}

function legacyHandler() {
  const sessions = new Map();
  const fetch = async (request) => {
    const id = request.headers.get('mcp-session-id');
    if (id) return sessions.get(id)?.handleRequest(request) ?? new Response(null, { status: 404 });
    const transport = new sdk.WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      eventStore: eventStore(),
      retryInterval: 5000,
      onsessioninitialized: (opened) => sessions.set(opened, transport),
      onsessionclosed: (closed) => sessions.delete(closed),
    });
    await build().connect(transport);
    return transport.handleRequest(request);
  };
  return { fetch, close: () => Promise.all([...sessions.values()].map((transport) => transport.close())) };
}

function modernHandler() {
  const handler = sdk.createMcpHandler(() => build(handler.notify), { legacy: 'reject' });
  const fetch = async (request) => {
    const message = await request
      .clone()
      .json()
      .catch(() => ({}));
    const { status, ...reply } = serveTask(message, request.headers) ?? {};
    return status ? Response.json({ jsonrpc: '2.0', id: message.id, ...reply }, { status }) : handler.fetch(request);
  };
  return { fetch, close: handler.close };
}

// As the SDK's own conformance server does, it serves each era from its own handler.
function dualHandler() {
  const [legacy, modern] = [legacyHandler(), modernHandler()];
  const fetch = async (request) => ((await sdk.isLegacyRequest(request.clone())) ? legacy : modern).fetch(request);
  return { fetch, close: () => Promise.all([legacy.close(), modern.close()]) };
}

// `era` is "legacy", "modern" or "dual". Gives its URL.
export async function startFixture(t, era) {
  const handler = { legacy: legacyHandler, modern: modernHandler, dual: dualHandler }[era]();
  const [isLocal, serve] = [localhostHostValidation(), toNodeHandler(handler)];
  const listener = createServer((request, response) => isLocal(request, response) && serve(request, response));
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  cleanUp(t, async () => {
    await handler.close();
    listener.close();
    listener.closeAllConnections();
  });
  return `http://127.0.0.1:${listener.address().port}/mcp`;
}
