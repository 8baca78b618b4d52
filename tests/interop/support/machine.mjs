// A developer's machine: a home folder of its own, with hosts' files in it, on which `mcpgate setup` runs.
import assert from 'node:assert/strict';
import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { binary, cleanUp, isRunning, launch, packageFile, scratchFolder, until } from './index.mjs';

export const filesServer = packageFile('@modelcontextprotocol/server-filesystem/dist/index.js');

export class Machine {
  constructor(t, files = {}, env = {}) {
    this.t = t;
    this.home = scratchFolder(t);
    this.env = { HOME: this.home, PATH: `${dirname(process.execPath)}:/usr/bin:/bin`, ...env };
    this.data = this.path('.local/state/mcpgate');
    for (const [name, content] of Object.entries(files)) this.write(name, content);
    cleanUp(t, () => this.endGateway());
  }

  path(name) {
    return join(this.home, name);
  }

  read(name) {
    return readFileSync(this.path(name), 'utf8');
  }

  json(name) {
    return JSON.parse(this.read(name));
  }

  write(name, content) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), content.constructor === Object ? `${JSON.stringify(content, null, 2)}\n` : content);
  }

  // Each file's mode and bytes, and each folder, apart from the gateway's data folder.
  snapshot(folder = '') {
    const entries = readdirSync(this.path(folder)).flatMap((entry) => {
      const name = join(folder, entry);
      const status = lstatSync(this.path(name));
      if (name === '.local/state') return [];
      if (status.isDirectory()) return [...(name === '.local' ? [] : [[name, 'folder']]), ...Object.entries(this.snapshot(name))];
      return [[name, `${status.mode} ${status.size > 1e6 ? status.ino : readFileSync(this.path(name), 'latin1')}`]];
    });
    return Object.fromEntries(entries);
  }

  launch(args, { program = binary, cwd = '', env } = {}) {
    return launch(program, args, { cwd: this.path(cwd), env: { ...this.env, ...env } });
  }

  run(args, options = {}) {
    const running = this.launch(args, options);
    running.child.stdin.end(options.input);
    return running.exited;
  }

  async succeed(args, options) {
    const { status, stdout, stderr } = await this.run(args, options);
    assert.equal(status, 0, stdout + stderr);
    return stdout;
  }

  // `script` lends the command a terminal.
  atTerminal(commandLine, options) {
    return this.run(['-qec', commandLine, '/dev/null'], { ...options, program: 'script' });
  }

  async status() {
    return JSON.parse((await this.run(['status', '--json'])).stdout);
  }

  async endGateway() {
    if (!existsSync(join(this.data, 'running.json'))) return;
    const { pid } = await this.status();
    if (!pid) return;
    process.kill(pid);
    await until(() => !isRunning(pid));
  }

  // As a host would start this entry in that folder.
  async connect({ command, args }, cwd = '', env = {}) {
    const client = new Client({ name: 'host', version: '1' });
    const options = { command, args, cwd: this.path(cwd), env: { ...this.env, ...env }, stderr: 'ignore' };
    await client.connect(new StdioClientTransport(options));
    cleanUp(this.t, () => client.close());
    return client;
  }
}
