// openapi.json, events.schema.json and docs/events.md describe what the gateway does.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Validator } from '@seriousme/openapi-schema-validator';
import { Exchange, startGateway, until } from './support/index.mjs';
import { startIssuer } from './support/issuer.mjs';
import { captures, documents, filesIn, follow, jsonBlocks, readProject, sorted, validator } from './support/schemas.mjs';
import { startTourScene, tour } from './support/tour.mjs';

const openapi = documents['openapi.json'];
const { check } = validator({ close: true });
const resolved = (node) => (node.$ref ? follow(openapi, node) : node);
const operations = Object.entries(openapi.paths).flatMap(([path, item]) =>
  Object.entries(item)
    .filter(([method]) => method !== 'parameters')
    .map(([method, operation]) => ({ ...operation, method: method.toUpperCase(), path, pattern: path.replace(/{\w+}/g, '{}') })),
);
const queryOf = (operation) => (operation.parameters ?? []).map(resolved).filter((parameter) => parameter.in === 'query');
const isMcp = ({ path }) => /\/mcp(\/|$)/.test(path);

// The rows of the tables in docs/events.md, as the words of each cell.
const rows = captures(readProject('docs/events.md'), /^\| ([`*].*)\|$/gm).map((row) => row.split('|').map((cell) => captures(cell, /[`*]([\w.? ]+)[`*]/g)));
const sets = Object.fromEntries(rows.filter((cells) => cells.length === 2).map(([[name], members]) => [name, members]));
const kinds = rows.filter((cells) => cells.length === 4).map(([types, , members, own]) => ({ types, members, own: own.flatMap((name) => sets[name] ?? name) }));
const eventTypes = sorted(kinds.flatMap(({ types }) => types));

function assertSameSet(described, real) {
  const beyond = (some, others) => sorted(some.filter((item) => !others.includes(item)));
  assert.deepEqual({ undescribed: beyond(real, described), unreal: beyond(described, real) }, { undescribed: [], unreal: [] });
}

test('openapi.json is valid OpenAPI 3.1', async () => {
  // That validator would resolve references to the other files, which the tour below follows.
  const alone = JSON.parse(JSON.stringify(openapi), (key, value) => (key === '$ref' && !value.startsWith('#') ? undefined : value));
  assert.deepEqual(await new Validator().validate(alone), { valid: true });
  assert.equal(sorted(operations.map(({ operationId }) => operationId)).length, operations.length);
});

test("the routes and their roles are those of the gateway's tables", () => {
  const line = (method, pattern, roles) => `${method} ${pattern} ${sorted(roles)}`;
  const table = [...readProject('proxy/service/routes.cpp').matchAll(/\{"(\w+)",\s*"(.+?)",\s*\{(.*?)\}/gs)];
  const inTable = (operation) => operation.path.startsWith('/v1/') && operation['x-roles'] && !isMcp(operation);
  assertSameSet(
    operations.filter(inTable).map((operation) => line(operation.method, operation.pattern, operation['x-roles'])),
    table.map(([, method, pattern, roles]) => line(method, pattern, roles.split(/,\s*/))),
  );

  const doors = ['proxy/service/front_door.cpp', 'proxy/edge/mcp_path.cpp', 'proxy/console/serve.cpp', 'proxy/api/sign_in_routes.hpp', 'proxy/auth/resource_metadata.hpp'];
  const fixed = captures(doors.map(readProject).join(), /"(\/|\/[\w./-]*\w)"/g);
  assertSameSet(operations.filter((operation) => !inTable(operation) && !operation.path.includes('{')).map(({ path }) => path), fixed);
});

test('each route turns away exactly the roles that it does not list', async (t) => {
  const issuer = await startIssuer(t);
  const gateway = await startGateway(t, { gateway: { ...issuer.oidc(), metrics: { anonymous: false } } });
  gateway.keys.person = issuer.person('ada');
  await until(async () => (await gateway.api('GET', '/v1/gateway/me', undefined, { key: 'person' })).status === 200);
  const held = { admin: ['admin', 'host', 'approver', 'auditor'] };
  for (const { method, path, 'x-roles': roles } of operations) {
    for (const key of [null, 'agent', 'host', 'approver', 'auditor', 'admin', 'person']) {
      // The query ends a stream or an export at once.
      const reply = await gateway.api(method, `${path.replace(/{\w+}/g, 'none')}?unknown=1`, undefined, { key });
      const turnedAway = reply.status === 401 || (reply.status === 403 && /role/.test(reply.body));
      assert.equal(turnedAway, Boolean(roles) && !(held[key] ?? [key]).some((role) => roles.includes(role)), `${key}: ${method} ${path}: ${reply.body}`);
    }
  }
});

test("the log's routes have the parameters of the gateway's table", () => {
  const described = operations.filter(({ path }) => path.startsWith('/v1/gateway/events')).flatMap(queryOf);
  const plain = (names) => names.map((name) => name.replace('[]', ''));
  assertSameSet(plain(described.map(({ name }) => name)), plain(captures(readProject('proxy/api/event_query.cpp'), /\{"([^"]+)", in_/g)));
});

test('the schema, the docs and the source have the same types of event', () => {
  const { known, known_type: knownType } = documents['events.schema.json'].$defs;
  const certain = (members) => members.filter((name) => !name.endsWith('?'));
  assert.deepEqual(
    known.oneOf.map(({ required = [], properties }) => [properties.type.enum, required, properties.gateway?.required ?? []]),
    kinds.map(({ types, members, own }) => [types, certain(members), certain(own)]),
  );
  assert.deepEqual(sorted(knownType.enum), eventTypes);
  for (const example of jsonBlocks('docs/events.md')) check('events.schema.json', JSON.parse(example));

  const source = filesIn('proxy', /^(?!proxy\/cli\/|.*webhook_names).*\.[ch]pp$/).map(readProject).join();
  const noLogEvents = /^agent\.(key|message|thinking)$|^gateway\.event_(part|rejected)$|^session\.status_$/;
  const named = captures(source, /"((?:gateway|session|agent|user)\.[a-z_]+)"/g).filter((name) => !noLogEvents.test(name));
  // These names are put together at run time, and the tour sees each.
  const composed = /^gateway\.(vault|credential)_(created|updated|archived|deleted)$/;
  assertSameSet(eventTypes.filter((type) => !composed.test(type)), named);
});

function checkEvent(event) {
  check('events.schema.json', event);
  const kind = kinds.find(({ types }) => types.includes(event.type));
  const beyond = (object, names) => Object.keys(object).filter((key) => !names.includes(key) && !names.includes(`${key}?`));
  const undocumented = [...beyond(event, ['type', 'id', 'processed_at', 'gateway', ...kind.members]), ...beyond(event.gateway, ['erased', ...sets['any event'], ...kind.own])];
  assert.deepEqual(undocumented, [], event.type);
}

// Checks a reply, and the request if it succeeded. Gives the operation.
function checkExchange(method, path, reply, body) {
  const fitsPath = ({ pattern }) => new RegExp(`^${pattern.replaceAll('{}', '[^/]+')}(\\?|$)`).test(path);
  const operation = operations.find((candidate) => candidate.method === method && fitsPath(candidate));
  assert.ok(operation, `${method} ${path}`);
  const response = operation.responses[reply.status] ?? operation.responses.default;
  const type = reply.headers['content-type']?.split(';')[0];
  assert.ok(Object.keys(resolved(response).content ?? { undefined }).includes(String(type)), `${method} ${path} gave ${reply.status} as ${type}`);
  if (type === 'application/json') check(`openapi.json${response.$ref}/content/application~1json/schema`, reply.json);
  if (reply.isStream && !isMcp(operation)) reply.messages.forEach(checkEvent);
  if (reply.status === 200 && Object.keys(body ?? {}).length > 0) check(`openapi.json${operation.requestBody.content['application/json'].schema.$ref}`, body);
  return operation;
}

test('in a tour of every route, each request, reply and event is as described', async (t) => {
  const scene = await startTourScene(t);
  const { gateway } = scene;
  const visited = new Map();
  const note = (method, path, reply, body) => {
    const operation = checkExchange(method, path, reply, body);
    if (reply.status === 200) visited.set(operation, path.split('?')[0]);
    return reply;
  };
  const api = gateway.api.bind(gateway);
  gateway.api = async (method, path, body, options) => note(method, path, await api(method, path, body, options), body);
  const watch = async (method, path, exchange) => note(method, path, await (method === 'GET' ? exchange.abort() : exchange.done));
  await tour({ ...scene, watch });
  for (const [path, key, status] of [['/v1/agents', null, 401], ['/v1/agents', 'agent', 403], ['/v1/agents/none', 'host', 404], ['/v1/agents?limit=0', 'host', 400], ['/mcp', null, 401]])
    assert.equal((await gateway.api('GET', path, undefined, { key })).status, status);
  await until(async () => (await gateway.events('gateway.refused')).some((event) => event.gateway.count));
  assert.deepEqual(operations.filter((operation) => !visited.has(operation)).map(({ operationId }) => operationId), []);

  for (const [operation, path] of visited) {
    for (const { name } of operation.method === 'GET' ? queryOf(operation) : []) {
      const exchange = new Exchange(`${gateway.url}${path}?${name}=1`, { method: 'GET', headers: { 'x-api-key': gateway.keys.admin } });
      await until(() => exchange.status);
      assert.doesNotMatch((await (exchange.isStream ? exchange.abort() : exchange.done)).body, /not a parameter/);
    }
  }

  const events = (await gateway.api('GET', '/v1/gateway/events/export')).body.trim().split('\n').map((line) => JSON.parse(line));
  events.forEach(checkEvent);
  // A pruning would take the other events away, and the rest need replicas, or a store or a cap that gives trouble.
  const troubles = ['events_lost', 'policies_differ', 'policies_agree', 'restored', 'store_lost', 'store_stalled', 'process_evicted'];
  assertSameSet(eventTypes, [...events.map(({ type }) => type), 'gateway.pruned', ...troubles.map((name) => `gateway.${name}`)]);
});

test('the record of a pruning is as described', async (t) => {
  const gateway = await startGateway(t, { gateway: { audit: { checkpoint_seconds: 0.01, retention_days: 0.000001 } } });
  (await gateway.awaitEvents('gateway.pruned')).forEach(checkEvent);
});
