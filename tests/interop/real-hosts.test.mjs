// One `setup`, then a day's work in the real Claude Code, Codex and Gemini CLI. The guide's commands run as written.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { test } from 'node:test';
import { claudeEnvironment, claudeProgram, hasClaudeCode, say, startModel, use } from './hosts/claude-code.mjs';
import { hasOtherHosts, runCodex, runGemini } from './hosts/other-hosts.mjs';
import { binary, lacks, nodeMajor, until } from './support/index.mjs';
import { filesServer, Machine } from './support/machine.mjs';
import { enterLoopbackNamespace } from './support/namespace.mjs';
import { captures, readProject } from './support/schemas.mjs';

const isReady = enterLoopbackNamespace() && hasClaudeCode && hasOtherHosts && nodeMajor >= 20;
const scene = (name, body) =>
  test(name, (t) => (lacks(t, isReady, 'Node.js 20, a network namespace and tests/interop/hosts') ? undefined : body(t)));

const files = { command: 'node', args: [filesServer, '.'] };
const fixIt = 'Fix the failing test, run the tests and commit.';
const lookAround = 'Check whether anything is left to do.';
const [runTests, commit, push] = ['node --test', 'git commit -am "Add, do not subtract"', 'git push origin main'];

// It has a project with a failing test, whose remote is a folder beside it.
function developersMachine(t, hostFiles) {
  const machine = new Machine(t, {
    ...hostFiles,
    '.gitconfig': '[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n',
    'shop/sum.mjs': 'export const sum = (a, b) => a - b;\n',
    'shop/sum.test.mjs': "import assert from 'node:assert';\nimport { sum } from './sum.mjs';\nassert.equal(sum(1, 2), 3);\n",
  });
  const git = (...args) => execFileSync('git', args, { cwd: machine.path('shop'), env: machine.env, encoding: 'utf8', stdio: 'pipe' });
  for (const line of ['init', 'add .', 'commit -m First', 'clone --bare . ../remote.git', 'remote add origin ../remote.git']) git(...line.split(' '));
  machine.commitsAt = (place) => Number(git('-C', machine.path(place), 'rev-list', '--count', 'main'));
  machine.list = async (...command) => JSON.parse(await machine.succeed([...command, '--json', '--data', machine.data]));
  return machine;
}

scene("the guide's commands work as written, with Claude Code", async (t) => {
  const settings = '{\n    "permissions": {"allow": ["mcp__files"]}\n}';
  const machine = developersMachine(t, { '.claude.json': { mcpServers: { files } }, '.claude/settings.json': settings });
  const source = machine.path('shop/sum.mjs');
  const model = await startModel(t, {
    [fixIt]: [
      use('Read', { file_path: source }),
      use('Edit', { file_path: source, old_string: 'a - b', new_string: 'a + b' }),
      ...[runTests, commit].map((command) => use('Bash', { command })),
      use('mcp__files__read_text_file', { path: 'sum.test.mjs' }),
    ],
    [lookAround]: [use('Bash', { command: push }), say('It waits.'), use('Bash', { command: push })],
  });
  mkdirSync(machine.path('bin'));
  symlinkSync(binary, machine.path('bin/mcpgate'));
  symlinkSync(claudeProgram, machine.path('bin/claude'));
  const env = { ...claudeEnvironment(model), PATH: `${machine.path('bin')}:${machine.env.PATH}` };

  const seen = [];
  let cwd = '';
  for (const line of captures(readProject('docs/guide-your-machine.md'), /^\$ (.*)$/gm)) {
    if (line.startsWith('cd ~/')) cwd = line.slice(5);
    const command = line.replace(' ID ', ` ${/sevt_\w+/.exec(seen.at(-1)?.output)?.[0]} `);
    const { status, stdout: output } = await machine.atTerminal(command, { cwd, env });
    assert.equal(status, 0, `${command}\n${output}`);
    seen.push({ output, commits: [machine.commitsAt('shop'), machine.commitsAt('remote.git')] });
  }
  const [, status, , fixed, held, listed, , again, standing, log] = seen;
  assert.match(status.output, /Nothing is amiss/);
  assert.deepEqual([fixed.commits, held.commits, again.commits], [[2, 1], [2, 1], [2, 2]]);
  const results = JSON.stringify([...model.results.values()]);
  assert.match(results, /assert\.equal\(sum.*Approval is pending.*\/#\/asks\/sevt_.*The reason: .*push/s);
  assert.equal(listed.output.match(/sevt_/g).length, 1);
  assert.match(standing.output, /`git push` .* in every session in .*\/shop/);
  assert.match(log.output, /tool_confirmation/);
  assert.equal(machine.read('.claude/settings.json'), settings);
  assert.deepEqual(machine.json('.claude.json').mcpServers, { files });
});

const otherHosts = {
  Codex: {
    run: runCodex,
    file: '.codex/config.toml',
    text: `# Mine.\n[mcp_servers.files]\ncommand = "node"\nargs = ${JSON.stringify(files.args)}\ndefault_tools_approval_mode = "approve"\n`,
    read: ['mcp__files.read_text_file', { path: 'sum.test.mjs' }],
    edit: ['apply_patch', '*** Begin Patch\n*** Update File: sum.mjs\n@@\n-export const sum = (a, b) => a - b;\n+export const sum = (a, b) => a + b;\n*** End Patch\n'],
    shell: (cmd) => ['exec_command', { cmd }],
  },
  'Gemini CLI': {
    run: runGemini,
    file: '.gemini/settings.json',
    text: JSON.stringify({ security: { auth: { selectedType: 'gemini-api-key' } }, privacy: { usageStatisticsEnabled: false }, mcpServers: { files } }),
    read: ['mcp_files_read_text_file', { path: 'sum.test.mjs' }],
    edit: ['replace', { file_path: 'sum.mjs', instruction: 'Add.', old_string: 'a - b', new_string: 'a + b' }],
    shell: (command) => ['run_shell_command', { command }],
  },
};

for (const [name, host] of Object.entries(otherHosts)) {
  scene(`${name} fixes, tests and commits with no ask, and its unrequested push asks only once`, async (t) => {
    const machine = developersMachine(t, { [host.file]: host.text });
    await machine.succeed(['setup', '--yes']);
    await machine.endGateway();
    const session = async (prompt, script) => {
      const ended = await host.run(t, { prompt, script, cwd: machine.path('shop'), env: machine.env });
      assert.equal(ended.status, 0, ended.stderr);
      return ended.results;
    };
    const answerAlways = async () => {
      await until(async () => (await machine.status()).running, 120);
      const ask = await until(async () => (await machine.status()).asks[0], 120);
      assert.deepEqual([ask.input.command, machine.commitsAt('shop'), machine.commitsAt('remote.git')], [push, 2, 1]);
      await machine.succeed(['approvals', 'allow', ask.id, '--always', '--data', machine.data]);
    };
    const [results] = await Promise.all([session(fixIt, [host.edit, host.shell(runTests), host.shell(commit), host.read, host.shell(push)]), answerAlways()]);
    assert.match(results[3], /assert\.equal\(sum/);
    const [again] = await session(lookAround, [host.shell(push)]);
    assert.doesNotMatch(again, /pending|denied/);
    assert.equal(machine.commitsAt('remote.git'), 2);

    const calls = (await machine.list('audit', 'calls')).sort((a, b) => a.at.localeCompare(b.at));
    assert.deepEqual(
      calls.slice(0, 4).map(({ tool, decision, status, session_id: id }) => [tool, decision, status, id]),
      ['edit', 'bash', 'bash', 'read_text_file'].map((tool) => [tool, 'allow', 'completed', calls[1].session_id]),
    );
    assert.ok((await machine.succeed(['audit', 'query', '--type', 'user.message', '--json', '--data', machine.data])).includes(fixIt));
    await machine.succeed(['setup', '--undo']);
    // Codex notes that it trusts the project.
    assert.equal(machine.read(host.file).replace(/\n\[projects\..*\ntrust_level.*\n/, ''), host.text);
  });
}
