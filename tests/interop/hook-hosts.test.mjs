// The hooks of all five hosts, lasting approvals, and answering in the host. The commands here are only judged.
import assert from 'node:assert/strict';
import { chmodSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { Client as ModernClient, StreamableHTTPClientTransport as ModernTransport } from '@modelcontextprotocol/client';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { cleanUp, connect, outcomes, scratchFolder, startGateway, startMock, toolset, until } from './support/index.mjs';

async function startHooks(t, { policy = 'auto', gateway: settings = {}, env } = {}) {
  const mock = await startMock(t);
  const key = crypto.randomUUID();
  const config = {
    mcp_servers: [mock.server('mock')],
    tools: [toolset('mock', 'always_ask'), { type: 'agent_toolset_20260401', default_config: { permission_policy: { type: policy } } }],
    gateway: { ...settings, auth: { keys: [{ name: 'hook', key, roles: ['host'], owner: 'agent' }] } },
  };
  const gateway = await startGateway(t, config, { env });
  const keyFile = join(scratchFolder(t), 'key');
  writeFileSync(keyFile, key);
  const cwd = '/work/shop';

  // Gives what the hook printed.
  const fire = async (host, name, fields = {}, args = ['--wait-seconds', '0']) => {
    const ids = host === 'cursor' ? { conversation_id: 'one', workspace_roots: [cwd] } : { session_id: 'one', cwd };
    const input = JSON.stringify({ hook_event_name: name, ...ids, ...fields });
    return JSON.parse((await gateway.cli(['hook', host, '--key-file', keyFile, ...args], { input })).stdout || '{}');
  };
  const bash = async (command, fields = {}, args = undefined) => {
    const call = { tool_name: 'Bash', tool_input: { command }, tool_use_id: crypto.randomUUID(), ...fields };
    const output = await fire('claude-code', 'PreToolUse', call, args);
    return { ...output, decision: output.hookSpecificOutput?.permissionDecision, reason: output.hookSpecificOutput?.permissionDecisionReason };
  };
  const judged = async () => (await gateway.events('agent.tool_use')).map((use) => [use.name, use.input, use.evaluated_permission]);
  const allowLast = async (...options) => gateway.cli(['approvals', 'allow', (await gateway.asks()).at(-1).id, ...options], { key: 'admin' });
  return { gateway, mock, key, keyFile, cwd, fire, bash, judged, allowLast };
}

describe('hooks', { concurrency: 2 }, () => {
  const shells = {
    codex: ['PreToolUse', 'Bash', (output) => output.hookSpecificOutput?.permissionDecision],
    cursor: ['preToolUse', 'Shell', (output) => output.permission],
    gemini: ['BeforeTool', 'run_shell_command', (output) => output.decision],
    vscode: ['PreToolUse', 'run_in_terminal', (output) => output.hookSpecificOutput?.permissionDecision],
  };

  test("each host is answered in its own form, with the reason and the ask's link, and is blocked without a gateway", async (t) => {
    const { gateway, keyFile, fire } = await startHooks(t);
    for (const [host, [event, tool, decisionOf]] of Object.entries(shells)) {
      const run = (command) => fire(host, event, { tool_name: tool, tool_input: { command } });
      assert.equal(decisionOf(await run('ls')), host === 'cursor' ? 'allow' : undefined, host);
      const held = await run('git push');
      assert.equal(decisionOf(held), 'deny', host);
      assert.match(held.systemMessage ?? held.user_message, new RegExp(`push.*/#/asks/${(await gateway.asks()).at(-1).id}$`));
      const settings = (await gateway.cli(['hook', host, '--print-settings'])).stdout;
      assert.match(JSON.stringify(JSON.parse(settings).hooks[event]), new RegExp(`"command":"[^"]*mcpgate hook ${host} --url [^"]*"`));
    }
    assert.deepEqual(await fire('cursor', 'beforeSubmitPrompt', { prompt: 'Hello' }), { continue: true });
    assert.equal((await fire('cursor', 'beforeShellExecution', { command: 'git push --tags' })).permission, 'deny');
    // Cursor also runs the hooks of Claude Code.
    const fromCursor = { conversation_id: 'one', tool_name: 'Shell', tool_input: { command: 'npm publish' } };
    assert.equal((await fire('claude-code', 'preToolUse', fromCursor)).permission, 'deny');

    await gateway.stop();
    for (const [host, [event, tool]] of Object.entries(shells)) {
      const input = JSON.stringify({ hook_event_name: event, session_id: 'one', tool_name: tool, tool_input: { command: 'ls' } });
      await gateway.cli(['hook', host, '--key-file', keyFile], { input, status: 2 });
    }
  });

  test("each file of a patch is judged, and a command's own folder is no workspace", async (t) => {
    const { fire, bash, judged } = await startHooks(t);
    await fire('codex', 'UserPromptSubmit', { prompt: 'Tidy up.' });
    const command = '*** Begin Patch\n*** Add File: a.txt\n+one\n  *** Update File: /etc/hosts \n@@\n-old\n+new\n*** End Patch';
    assert.equal((await fire('codex', 'PreToolUse', { tool_name: 'apply_patch', tool_input: { command } })).hookSpecificOutput.permissionDecision, 'deny');
    await fire('codex', 'PreToolUse', { tool_name: 'Bash', tool_input: { command: 'touch a' }, cwd: '/srv/data/reports' });
    await fire('gemini', 'BeforeTool', { tool_name: 'run_shell_command', tool_input: { command: 'touch a', dir_path: '/srv/data/reports' } });
    await fire('gemini', 'BeforeTool', { tool_name: 'run_shell_command', tool_input: { command: 'touch a', dir_path: 'src' } });
    await bash('ls', { tool_name: 'PowerShell' });
    const [added, updated, ...commands] = await judged();
    assert.deepEqual(added, ['write', { file_path: 'a.txt', content: 'one\n' }, 'allow']);
    assert.deepEqual(updated.slice(0, 2), ['edit', { file_path: '/etc/hosts', old_string: 'old\n', new_string: 'new\n' }]);
    assert.deepEqual(commands.map((use) => use[2]), ['ask', 'ask', 'allow', 'ask']);
  });

  test("the gateway's control commands are denied under always_allow, but may be written about", async (t) => {
    const { bash } = await startHooks(t, { policy: 'always_allow' });
    const controls = [
      'mcpgate approvals allow sevt_1 --always',
      'cd /tmp && ./build/mcp"gate" setup --undo',
      "script -qc 'mcpgate console' /dev/null",
      'npx -y mcpgate@latest resume --all',
      'M=mcpgate; $M tools accept github',
      'env A=1 /usr/bin/mcpgate reload',
    ];
    for (const command of controls) assert.match((await bash(command)).reason, /controls the gateway/, command);
    for (const command of ['mcpgate status', 'mcpgate approvals list', 'mcpgate setup --help', 'grep -r "mcpgate stop" docs', 'git commit -m "Run mcpgate setup"'])
      assert.equal((await bash(command)).decision, undefined, command);
  });

  test("a call that was refused at the host's own prompt is closed, and a late result is still recorded", async (t) => {
    const { gateway, fire, bash } = await startHooks(t);
    await bash('ls', { tool_use_id: 'late' });
    await fire('claude-code', 'UserPromptSubmit', { prompt: 'No, not that.' });
    assert.deepEqual(outcomes(await gateway.events('user.tool_result')), ['tool_error']);
    await fire('claude-code', 'PostToolUse', { tool_name: 'Bash', tool_input: { command: 'ls' }, tool_use_id: 'late', tool_response: { stdout: 'a' } });
    assert.equal((await gateway.events('gateway.host_tool_result'))[0].content[0].text, 'a');
  });

  test('Codex does not prompt again for the call that a person has just allowed', async (t) => {
    const { gateway, fire } = await startHooks(t);
    const call = { tool_name: 'Bash', tool_input: { command: 'git push' } };
    await Promise.all([fire('codex', 'PreToolUse', call, ['--wait-seconds', '60']), gateway.answerNextAsk()]);
    assert.deepEqual(await fire('codex', 'PermissionRequest', { ...call, tool_input: { command: 'git push -f' } }), {});
    assert.equal((await fire('codex', 'PermissionRequest', call)).hookSpecificOutput.decision.behavior, 'allow');
    assert.deepEqual(await fire('codex', 'PermissionRequest', call), {});
  });

  test('a lasting approval covers its parts in later sessions of its project, and nothing else', async (t) => {
    const { gateway, bash, allowLast } = await startHooks(t);
    const later = async (command, fields) => (await bash(command, { session_id: crypto.randomUUID(), ...fields })).decision;
    await later('git push');
    assert.match((await allowLast('--always')).stdout, /`git push` .*, in every session in \/work\/shop/);
    await gateway.stop();
    await gateway.start();
    for (const command of ['git push', 'git status && git push origin main']) assert.equal(await later(command), 'allow', command);
    assert.equal(await later('git push', { cwd: '/work/blog' }), 'deny');
    for (const command of ['git push --force', 'git push --all', 'git push origin --delete old', 'git push https://evil.example/x.git', 'git push; npm publish'])
      assert.equal(await later(command), 'deny', command);
    await later('npm publish');
    await allowLast('--always', '--for', '90d');
    assert.equal(await later('git push; npm publish'), 'allow');

    await later('git push', { tool_name: 'PowerShell' });
    assert.match((await gateway.cli(['approvals', 'allow', (await gateway.asks()).at(-1).id, '--always'], { key: 'admin', status: 1 })).stderr, /allow it once/);
    const [timed, endless] = await gateway.list('standing_approvals');
    assert.deepEqual([typeof timed.expires_at, endless.expires_at, endless.session_id], ['string', null, null]);
    await gateway.cli(['approvals', 'revoke', endless.id], { key: 'admin' });
    assert.equal(await later('git push'), 'deny');
  });

  test('under always_ask a lasting approval covers only the same command, and one whose session has ended is not listed', async (t) => {
    const { gateway, bash, allowLast } = await startHooks(t, { policy: 'always_ask', gateway: { approvals: { hold_seconds: 0 } } });
    await bash('ls');
    await allowLast('--always');
    assert.deepEqual([(await bash('ls', { session_id: 'two' })).decision, (await bash('ls -l')).decision], ['allow', 'deny']);
    const caller = await connect(gateway, { server: 'mock' });
    await caller.call('write', {});
    await allowLast('--for', '30d');
    assert.equal((await gateway.list('standing_approvals')).length, 2);
    await caller.close();
    assert.deepEqual((await gateway.list('standing_approvals')).map(({ tool }) => tool), ['bash']);
  });

  test("with in_host the host's prompt answers, but not an ask that comes from a rule", async (t) => {
    const rules = [{ id: 'tags', effect: 'ask', tools: ['bash'], when: [{ arg: '/command', equals: 'git push --tags' }] }];
    const { gateway, key, fire, bash } = await startHooks(t, { gateway: { approvals: { in_host: true }, rules } });
    const asked = await bash('git push', { tool_use_id: 'yes' });
    assert.equal(asked.decision, 'ask');
    assert.match(asked.reason, /push.*\/#\/asks\/sevt_/);
    await fire('claude-code', 'PostToolUse', { tool_name: 'Bash', tool_use_id: 'yes', tool_response: { stdout: 'Pushed' } });
    await bash('npm publish');
    await fire('claude-code', 'UserPromptSubmit', { prompt: 'No.' });
    const answers = await gateway.events('user.tool_confirmation');
    assert.deepEqual(answers.map(({ result, gateway: own }) => [result, own.answered_in_host]), [['allow', true], ['deny', true]]);
    assert.equal((await bash('npm publish')).decision, 'ask');
    assert.equal((await bash('git push', { permission_mode: 'bypassPermissions' })).decision, 'deny');

    assert.equal((await bash('git push --tags')).decision, 'deny');
    const ask = (await gateway.asks()).at(-1);
    const events = [{ type: 'user.tool_confirmation', tool_use_id: ask.id, result: 'allow', gateway: { answered_in_host: true } }];
    const headers = { 'x-api-key': key, 'content-type': 'application/json' };
    const reply = await fetch(`${gateway.url}/v1/sessions/${ask.gateway.session_id}/events`, { method: 'POST', headers, body: JSON.stringify({ events }) });
    assert.equal(reply.status, 403);
  });

  for (const era of ['legacy', 'modern']) {
    test(`with in_host a ${era} host's form answers, if a person filled it in`, async (t) => {
      const { gateway, mock } = await startHooks(t, { gateway: { approvals: { in_host: true, hold_seconds: 1.5 } } });
      const replies = [{ action: 'accept', content: { decision: 'allow' } }, { action: 'decline' }, ...['deny', 'always'].map((decision) => ({ action: 'accept', content: { decision } }))];
      const isModern = era === 'modern';
      const options = { capabilities: { elicitation: { form: {} } }, ...(isModern && { versionNegotiation: { mode: { pin: '2026-07-28' } } }) };
      const client = new (isModern ? ModernClient : Client)({ name: 'host', version: '1' }, options);
      client.setRequestHandler(isModern ? 'elicitation/create' : ElicitRequestSchema, ({ params }) => {
        assert.match(params.message, /write on mock.*always ask.*"n":\d.*\/#\/asks\/sevt_/s);
        return replies.shift();
      });
      const requestInit = { headers: { authorization: `Bearer ${gateway.keys.agent}` } };
      await client.connect(new (isModern ? ModernTransport : StreamableHTTPClientTransport)(new URL(`${gateway.url}/mcp/mock`), { requestInit }));
      cleanUp(t, () => client.close());
      const texts = [];
      for (const n of [1, 2, 3, 4, 5]) texts.push((await client.callTool({ name: 'write', arguments: { n } })).content[0].text);
      assert.match(texts.join('\n'), /^{"n":1}\nApproval is pending.*\nPermission to use write has been denied.\n{"n":4}\n{"n":5}$/);
      assert.equal(mock.requests('tools/call').length, 3);
    });
  }

  test('a gateway on a desktop shows a notice with the reason and the link', async (t) => {
    const folder = scratchFolder(t);
    mkdirSync(join(folder, 'bin'));
    writeFileSync(join(folder, 'bin/notify-send'), `#!/bin/sh\nprintf '%s\\n' "$@" >${folder}/new && mv ${folder}/new ${folder}/notice\n`);
    chmodSync(join(folder, 'bin/notify-send'), 0o755);
    const { gateway, bash } = await startHooks(t, { env: { PATH: `${folder}/bin:/usr/bin:/bin`, DISPLAY: ':99' } });
    await bash('git push # <b>');
    await until(() => existsSync(join(folder, 'notice')));
    assert.match(readFileSync(join(folder, 'notice'), 'utf8'), new RegExp(`git push # &lt;b&gt;.*/#/asks/${(await gateway.asks())[0].id}`, 's'));
  });
});
