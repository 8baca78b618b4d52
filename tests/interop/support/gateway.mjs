// A real gateway process with its own folders, and a key for each role.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { renameSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Exchange, send } from './http.mjs';
import { stringify } from './json.mjs';
import { cleanUp, scratchFolder, until } from './lifetime.mjs';
import { launch } from './process.mjs';

export const projectRoot = fileURLToPath(new URL('../../..', import.meta.url));
export const binary = resolve(projectRoot, process.env.MCPGATE_BINARY ?? 'build/mcpgate');
export const packageFile = (path) => join(projectRoot, 'tests/interop/node_modules', path);

const sanitizerReport = /Sanitizer|runtime error:/;
const roles = {
  agent: 'agent',
  other: 'agent',
  host: 'host',
  approver: 'approver',
  auditor: 'auditor',
  admin: 'admin',
};

// toolset('db', 'always_allow', {write: 'always_ask', drop: false}), where false disables a tool.
export function toolset(server, policy, tools = {}) {
  const setting = (type) => (type === false ? { enabled: false } : { permission_policy: { type } });
  const configs = Object.entries(tools).map(([name, type]) => ({ name, ...setting(type) }));
  return { type: 'mcp_toolset', mcp_server_name: server, default_config: setting(policy), configs };
}

export class Gateway {
  // By principal. `other` is a second agent.
  keys = Object.fromEntries(Object.keys(roles).map((name) => [name, randomBytes(18).toString('hex')]));
  // What serves. A launcher, such as setpriv, may stand before the program.
  command = [binary];
  #earlierLog = '';
  #program;

  constructor(t, config, { env = {} } = {}) {
    this.home = scratchFolder(t);
    this.data = join(this.home, 'data');
    this.configFile = join(this.home, 'gateway.json');
    const inherited = Object.entries(process.env).filter(([name]) => name === 'PATH' || name.endsWith('SAN_OPTIONS'));
    this.env = { ...Object.fromEntries(inherited), HOME: this.home, ...env };
    this.writeConfig(config);
    cleanUp(t, () => this.stop());
  }

  get pid() {
    return this.#program.child.pid;
  }
  // The output of every start so far.
  get log() {
    return this.#earlierLog + (this.#program ? this.#program.stdout + this.#program.stderr : '');
  }

  // An object gets a name, two threads and the keys, beside any of its own. A string is written as it is.
  writeConfig(config) {
    let text = config;
    if (typeof config !== 'string') {
      this.config = config;
      const keys = Object.entries(roles).map(([name, role]) => ({ name, key: this.keys[name], roles: [role] }));
      const auth = { ...config.gateway?.auth, keys: [...keys, ...(config.gateway?.auth?.keys ?? [])] };
      text = stringify({ name: 'Test Agent', ...config, gateway: { threads: 2, ...config.gateway, auth } });
    }
    writeFileSync(`${this.configFile}.new`, text);
    renameSync(`${this.configFile}.new`, this.configFile);
  }

  async start(listen = '127.0.0.1:0') {
    const args = ['serve', '--config', this.configFile, '--data', this.data, '--listen', listen];
    const [command, ...before] = this.command;
    const program = (this.#program = launch(command, [...before, ...args], { env: this.env, cwd: this.home }));
    this.url = await until(() => {
      assert.ok(!program.ended, `the gateway did not start:\n${program.stderr}`);
      return /listening on (\S+)\n/.exec(program.stderr)?.[1];
    });
    return this;
  }

  // SIGTERM, after which it must exit cleanly.
  async stop() {
    if (!this.#program) return;
    const { child } = this.#program;
    const hung = setTimeout(() => child.kill('SIGKILL'), 45_000);
    const { status, signal, stderr } = await this.#end('SIGTERM').finally(() => clearTimeout(hung));
    assert.equal(status, 0, `the gateway ended with ${signal ?? status}:\n${stderr.slice(-4000)}`);
  }

  async kill() {
    const { signal, stderr } = await this.#end('SIGKILL');
    assert.equal(signal, 'SIGKILL', `the gateway had already ended:\n${stderr.slice(-4000)}`);
  }

  // `url` changes.
  async restart({ kill = false } = {}) {
    await (kill ? this.kill() : this.stop());
    return this.start();
  }

  // SIGHUP. Says whether the file was taken.
  async reload(config = this.config) {
    const from = this.#program.stderr.length;
    this.writeConfig(config);
    this.#program.child.kill('SIGHUP');
    const [verdict] = await until(() => /reloaded |reload failed/.exec(this.#program.stderr.slice(from)));
    return verdict === 'reloaded ';
  }

  // A client command that keeps running, such as `stdio`. `key` is a name in `keys`, or a key.
  launch(args, { key = 'admin', env = {} } = {}) {
    const access = { MCPGATE_URL: this.url, MCPGATE_API_KEY: this.keys[key] ?? key };
    return launch(binary, args, { env: { ...this.env, ...access, ...env }, cwd: this.home });
  }

  // Runs a command to its end, and asserts its exit status.
  async cli(args, { status = 0, input = '', ...options } = {}) {
    const program = this.launch(args, options);
    program.child.stdin.end(input);
    const ended = await program.exited;
    assert.doesNotMatch(ended.stderr, sanitizerReport);
    assert.equal(ended.status, status, `mcpgate ${args.join(' ')}:\n${ended.stdout}${ended.stderr}`);
    return ended;
  }

  // Gives an Exchange: status, headers, body, json. `key: null` sends none.
  api(method, path, body, { key = 'admin', headers = {} } = {}) {
    const type = body === undefined ? undefined : 'application/json';
    return send(this.url + path, {
      method,
      headers: { 'x-api-key': this.keys[key] ?? key ?? undefined, 'content-type': type, ...headers },
      body: typeof body === 'object' ? stringify(body) : body,
    });
  }

  // An Exchange that is still open, once its head has come. `seen(type)` waits for an event.
  async stream(path, { key = 'admin', headers = {} } = {}) {
    const exchange = new Exchange(this.url + path, { method: 'GET', headers: { 'x-api-key': this.keys[key] ?? key, ...headers } });
    assert.equal(await until(() => exchange.status), 200);
    return Object.assign(exchange, { seen: (type) => until(() => exchange.messages.some((event) => event.type === type)) });
  }

  // All pages of a listing under /v1/gateway.
  async list(name, query = {}) {
    const reply = await this.api('GET', `/v1/gateway/${name}?${new URLSearchParams(query)}`);
    assert.equal(reply.status, 200, reply.body);
    const { data, next_page: page } = reply.json;
    return page ? data.concat(await this.list(name, { ...query, page })) : data;
  }

  events(type, query = {}) {
    return this.list('events', { limit: 1000, ...(type && { 'types[]': type }), ...query });
  }

  // Replies do not wait for their result events, so tests must.
  awaitEvents(type, count = 1, query = {}) {
    return until(async () => {
      const events = await this.events(type, query);
      return events.length >= count && events;
    });
  }

  asks() {
    return this.list('asks');
  }

  // The open asks, once exactly `count` of them have a waiting caller.
  awaitAsks(count = 1) {
    return until(async () => {
      const waiting = (await this.asks()).filter((ask) => ask.gateway.waiting);
      return waiting.length === count && waiting;
    });
  }

  confirm(ask, result = 'allow', fields = {}, key = 'approver') {
    const events = [{ type: 'user.tool_confirmation', tool_use_id: ask.id, result, ...fields }];
    return this.api('POST', `/v1/sessions/${ask.gateway.session_id}/events`, { events }, { key });
  }

  // Waits for one held call, answers it, and gives its ask.
  async answerNextAsk(result = 'allow', fields = {}) {
    const [ask] = await this.awaitAsks(1);
    const reply = await this.confirm(ask, result, fields);
    assert.equal(reply.status, 200, reply.body);
    return ask;
  }

  async #end(signal) {
    const program = this.#program;
    program.child.kill(signal);
    const ended = await program.exited;
    this.#earlierLog = this.log;
    this.#program = undefined;
    assert.doesNotMatch(ended.stderr, sanitizerReport);
    return ended;
  }
}

// The gateway stops when the test ends.
export const startGateway = (t, config, options) => new Gateway(t, config, options).start();
