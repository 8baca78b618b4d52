// The team's three guides, in order: their files are saved and their commands run as they are written.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { binary, cleanUp, connect, lacks, launch, packageFile, scratchFolder, until } from './support/index.mjs';
import { enterLoopbackNamespace } from './support/namespace.mjs';
import { readProject } from './support/schemas.mjs';

const isAlone = enterLoopbackNamespace();

// Gives a function that does the steps under one heading of a guide, and gives what they printed.
function readerAt(t, home) {
  const programs = scratchFolder(t);
  symlinkSync(binary, join(programs, 'mcpgate'));
  const env = { HOME: home, PATH: [programs, packageFile('.bin'), dirname(process.execPath), '/usr/bin', '/bin'].join(':') };
  writeFileSync(join(home, '.exported'), '');
  const shell = (script) => launch('bash', ['-ec', `. ./.exported\n${script}`], { env, cwd: home });
  return async (guide, heading, id) => {
    const section = readProject(`docs/${guide}.md`).split(/^## /m).find((text) => text.startsWith(heading));
    let printed = '';
    for (const [, language, text] of section.matchAll(/^```(\w+)\n(.*?)^```/gms)) {
      if (language === 'jsonc') {
        writeFileSync(join(home, /^\/\/ (\S+)/.exec(text)[1]), text);
      } else if (text.startsWith('mcpgate serve')) {
        const gateway = shell(`exec ${text}`);
        cleanUp(t, () => gateway.child.kill() && gateway.exited);
        await until(() => gateway.stderr.includes('listening on'));
      } else {
        const { status, stdout, stderr } = await shell(`${text.replace(/\bID\b/, id)}\nexport -p > .exported`).exited;
        assert.equal(status, 0, `${text}\n${stdout}${stderr}`);
        printed += stdout;
      }
    }
    return printed;
  };
}

test("a team's gateway, its policy, and an incident", async (t) => {
  if (lacks(t, isAlone, 'a network namespace')) return;
  const home = scratchFolder(t);
  const follow = readerAt(t, home);
  const keyOf = (name) => readFileSync(join(home, `${name}.key`), 'utf8').trim();
  const annsAgent = () => connect({ url: 'http://127.0.0.1:8787', keys: { agent: keyOf('ann') } });
  const file = (name) => join(home, 'team', name);
  const listing = async (agent, folder = '') => (await agent.call('files__list_directory', { path: file(folder) })).body;

  assert.match(await follow('guide-team', '1.'), /write_file +always_ask/);
  await follow('guide-team', '2.');
  await follow('guide-team', '3.');
  const agent = await annsAgent();
  const writing = agent.call('files__write_file', { path: file('notes.txt'), content: 'Hello' });
  const asks = () => fetch('http://127.0.0.1:8787/v1/gateway/asks', { headers: { 'x-api-key': keyOf('bob') } }).then((reply) => reply.json());
  const ask = await until(async () => (await asks()).data[0]);
  assert.ok(!existsSync(file('notes.txt')));
  assert.match(await follow('guide-team', '4.', ask.id), /principal=ann .*allowed_by=bob/);
  await writing;
  assert.match(await listing(agent), /notes\.txt/);

  assert.doesNotMatch(await listing(agent, 'payroll/2026'), /denied/);
  await follow('guide-policy', '1.');
  assert.match(await follow('guide-policy', '2.'), /As expected: 2/);
  assert.match(await follow('guide-policy', '3.'), /no-payroll/);
  await follow('guide-policy', '4.');
  assert.match(await listing(agent, 'payroll/2026'), /Payroll is off limits/);

  await follow('guide-incident', '1.');
  assert.match(await listing(agent), /Paused while we look/);
  assert.match(await follow('guide-incident', '2.'), /no-payroll.*verified/s);
  await follow('guide-incident', '3.');
  const again = await annsAgent();
  assert.match(await listing(again), /notes\.txt/);
  await follow('guide-incident', '4.');
  assert.doesNotMatch(await listing(again), /notes\.txt/);
});
