// Odd ways in which real servers answer. Each row gives the options of a mock whose tool is "read".
//   only    the one transport on which the quirk exists
//   direct  false if the SDK cannot use such a server itself
//   error   what the host must be told, for a reply that nobody can use
import { deflateSync, createGzip, gzipSync } from 'node:zlib';
import { RpcError, textResult } from '../support/index.mjs';

const result = textResult('done');
const json = { 'content-type': 'application/json' };
const reply = (call, members = {}) => JSON.stringify({ jsonrpc: '2.0', id: call.message.id, result, ...members });
const running = (run) => ({ tools: { read: { run: async (call) => (await run(call), call.never()) } } });
const sending = (text) => running((call) => call.wire.end(text(call)));
const responding = (status, headers, body) => running((call) => call.wire.response.writeHead(status, headers).end(body(call)));
const sendingBytes = (bytes) =>
  running(({ wire, ...call }) =>
    wire.response ? wire.response.writeHead(200, json).end(bytes(call)) : wire.socket.write(Buffer.concat([bytes(call), Buffer.from('\n')])),
  );
const onMethod = (method, answer) => ({ intercept: (_, response, body) => body.includes(`"method":"${method}"`) && answer(response) });
const onGet = (answer) => ({ intercept: (request, response) => request.method === 'GET' && answer(response) });
const page = '<!DOCTYPE html><html><head><style>p {}</style><title>Access denied</title></head><body><p>Rule 12 matched</p></body></html>';

export const usable = {
  'a reply in gzip': { only: 'http', ...responding(200, { ...json, 'content-encoding': 'gzip' }, (call) => gzipSync(reply(call))) },
  'a reply in deflate': { only: 'http', ...responding(200, { ...json, 'content-encoding': 'deflate' }, (call) => deflateSync(reply(call))) },
  'a large reply in gzip': {
    only: 'http',
    ...responding(200, { ...json, 'content-encoding': 'gzip' }, (call) => gzipSync(reply(call, { result: textResult('x'.repeat(1e6)) }))),
  },
  'an open stream in gzip': {
    only: 'http',
    ...running((call) => {
      const gzip = createGzip();
      gzip.pipe(call.wire.response.writeHead(200, { 'content-type': 'text/event-stream', 'content-encoding': 'gzip' }));
      gzip.write(`data: ${reply(call)}\n\n`);
      gzip.flush();
    }),
  },
  'a charset as the content encoding': { only: 'http', ...responding(200, { ...json, 'content-encoding': 'UTF-8' }, reply) },
  'a byte-order mark in a body': { only: 'http', ...sending((call) => `\uFEFF${reply(call)}`) },
  'a byte-order mark on a line': { only: 'stdio', direct: false, ...sending((call) => `\uFEFF${reply(call)}`) },
  'text that is not UTF-8': sendingBytes((call) => Buffer.from(reply(call, { result: textResult('café au lait') }), 'latin1')),
  'an id that comes back as a string': sending((call) => reply(call, { id: String(call.message.id) })),
  'an id that comes back as a fraction': sending((call) => reply(call).replace(/"id":\d+/, '$&.0')),
  'an error without an id before the reply': running(async (call) => {
    if (!call.wire.response) await call.wire.write(reply(call, { id: null, result: undefined, error: { code: -32600, message: 'Odd' } }));
    call.wire.end(reply(call));
  }),
  'a reply that is logged before it is sent': { only: 'stdio', ...running((call) => call.wire.socket.write(`sending ${reply(call)}\n${reply(call)}\n`)) },
  'null for _meta': { direct: false, ...sending((call) => reply(call, { result: { ...result, _meta: null } })) },
  'null for structured content': { direct: false, ...sending((call) => reply(call, { result: { ...result, structuredContent: null } })) },
  'a reply under another event name': {
    only: 'http',
    direct: false,
    ...running((call) => call.wire.response.writeHead(200, { 'content-type': 'text/event-stream' }).write(`event: response\ndata: ${reply(call)}\n\n`)),
  },
  'a reply on the GET stream': {
    only: 'http',
    ...running((call) => {
      call.wire.accept();
      [...call.mock.streams].find(({ headers }) => headers['mcp-session-id'] === call.headers['mcp-session-id']).write(reply(call));
    }),
  },
  'the revision 2024-10-07': { revision: '2024-10-07' },
  'an empty cursor that ends the list': {
    methods: {
      'tools/list': (call) =>
        call.params.cursor === undefined ? { tools: call.mock.definitions(), nextCursor: '' } : Promise.reject(new RpcError(-32602, 'Bad cursor')),
    },
  },
  '401 to server/discover alone': { only: 'http', ...onMethod('server/discover', (response) => response.writeHead(401).end()) },
  '403 to server/discover alone': { only: 'http', ...onMethod('server/discover', (response) => response.writeHead(403).end(page)) },
  '500 to server/discover': { only: 'http', ...onMethod('server/discover', (response) => response.writeHead(500).end()) },
  '200 and null to a notification': { only: 'http', ...onMethod('notifications/initialized', (response) => response.writeHead(200, json).end('null')) },
  '204 to a notification': { only: 'http', ...onMethod('notifications/initialized', (response) => response.writeHead(204).end()) },
  '404 to the GET stream': { only: 'http', ...onGet((response) => response.writeHead(404).end(page)) },
  'a web page for the GET stream': { only: 'http', ...onGet((response) => response.writeHead(200, { 'content-type': 'text/html' }).end(page)) },
  'a redirect to the URL with a slash': {
    only: 'http',
    intercept: (request, response) => request.url === '/mcp' && response.writeHead(307, { location: '/mcp/' }).end(),
  },
  'a session that is renamed': {
    only: 'http',
    methods: {
      'tools/list': (call) => {
        call.mock.sessions.delete(call.headers['mcp-session-id']);
        call.wire.openSession(call.mock.sessions);
        return { tools: call.mock.definitions() };
      },
    },
  },
};

const error = { code: -32700, message: 'Cannot parse' };

export const unusable = {
  'an error with a null id': { error: /Cannot parse/, ...sending((call) => reply(call, { id: null, result: undefined, error })) },
  'an error without an id': { error: /Cannot parse/, ...sending((call) => reply(call, { id: undefined, result: undefined, error })) },
  'an error that is a string': { error: /Out of order/, ...sending((call) => reply(call, { result: undefined, error: 'Out of order' })) },
  'a result that is a string': { error: /not an object/, ...sending((call) => reply(call, { result: 'done' })) },
  'an id that no request has': { error: /id that no request has/, ...running((call) => call.wire.write(reply(call, { id: 0 }))) },
  'a reply that repeats the method': { error: /not JSON-RPC/, ...sending((call) => reply(call, { method: 'tools/call' })) },
  'a reply that is cut short': { error: /not JSON/, ...sending((call) => reply(call).slice(0, -5)) },
  'a reply after other text': { only: 'stdio', error: /stand alone/, ...sending((call) => `Loading... ${reply(call)}`) },
  'a reply over many lines': {
    only: 'stdio',
    error: /stand alone/,
    ...running((call) => call.wire.socket.write(`${JSON.stringify(JSON.parse(reply(call)), null, 2)}\n`)),
  },
  'damaged gzip': { only: 'http', error: /compression is damaged/, ...responding(200, { ...json, 'content-encoding': 'gzip' }, reply) },
  'gzip that inflates past the limit': {
    only: 'http',
    error: /too large/,
    ...responding(200, { ...json, 'content-encoding': 'gzip' }, () => gzipSync(Buffer.alloc(5e6, ' '))),
  },
  'a sign-in page': { only: 'http', error: /HTTP 200.*Access denied Rule 12 matched/, ...responding(200, { 'content-type': 'text/html' }, () => page) },
  "a firewall's 403": { only: 'http', error: /firewall.*HTTP 403\): Access denied Rule 12/, ...responding(403, { 'content-type': 'text/html' }, () => page) },
  'a 403 that explains itself': {
    only: 'http',
    error: /HTTP 403\): The key … lacks repo:write$/,
    ...responding(403, json, () => JSON.stringify({ error: { message: 'The key k-8f3a9c1e77... lacks repo:write' } })),
  },
  'a rate limit': { only: 'http', error: /429.*Slow down.*Retry-After: 30/, ...responding(429, { 'retry-after': '30' }, () => 'Slow down') },
  'a redirect to another origin': {
    only: 'http',
    error: /not followed.*http:\/\/localhost:1\/mcp$/,
    ...responding(307, { location: 'http://localhost:1/mcp?key=1' }, () => ''),
  },
};
