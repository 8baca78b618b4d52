// What can be checked without installing the package. tests/deploy/installed-package does the rest.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { attempt, binary, build, checkConfig, inRepository, run, scratchFolder } from './support.mjs';

test('the package passes lintian, and names its libraries, conffiles and notices', (t) => {
  const folder = scratchFolder(t);
  const file = run(inRepository('deploy/build-deb'), [folder], { env: { MCPGATE_BUILD: build } })
    .trim()
    .split('\n')
    .at(-1);
  run('lintian', ['--fail-on', 'error,warning', file]);

  assert.match(run('dpkg-deb', ['--field', file, 'Depends']), /libssl3 \(>= /);
  assert.equal(run('dpkg-deb', ['--info', file, 'conffiles']), '/etc/mcpgate/environment\n/etc/mcpgate/gateway.json\n');
  run('dpkg-deb', ['--extract', file, folder]);
  const notices = readFileSync(join(folder, 'usr/share/doc/mcpgate/copyright'), 'utf8').split(/^==> /m).slice(1);
  for (const name of ['cli11', 'fmt', 'preact', 'spdlog', 'tree-sitter-bash'])
    assert.match(
      notices.find((notice) => notice.split('\n')[0].includes(name)),
      /Copyright/,
    );
  checkConfig(join(folder, 'etc/mcpgate/gateway.json'));
});

test('cmake --install gives a program that runs, and writes nothing outside its prefix', (t) => {
  const folder = scratchFolder(t);
  const installed = run('cmake', ['--install', build, '--prefix', '/opt/gw'], { env: { DESTDIR: folder } });
  for (const [, path] of installed.matchAll(/Installing: (.*)/g)) assert.ok(path.startsWith(`${folder}/opt/gw/`), path);
  assert.equal(run(join(folder, 'opt/gw/bin/mcpgate'), ['--version']), run(binary, ['--version']));
  assert.ok(existsSync(join(folder, 'opt/gw/share/man/man1/mcpgate.1')));
});

test('systemd accepts the unit, and rates its exposure at 2.5 or less', (t) => {
  const unit = join(scratchFolder(t), 'mcpgate.service');
  const text = readFileSync(inRepository('deploy/systemd/mcpgate.service'), 'utf8');
  writeFileSync(unit, text.replace(/^(Exec\w+=)mcpgate/gm, `$1${binary}`));
  const { status, stderr } = attempt('systemd-analyze', ['verify', '--man=no', '--recursive-errors=no', unit]);
  assert.equal(status, 0, stderr);
  assert.doesNotMatch(stderr, /mcpgate/);
  run('systemd-analyze', ['security', '--offline=true', '--threshold=25', unit]);
});
