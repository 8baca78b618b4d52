// Package registries on loopback, which serve what is on this disk.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { basename, join } from 'node:path';
import { cleanUp, closeServer } from './lifetime.mjs';

// `find` gives a body for a path, or nothing. `requests` counts.
async function serve(t, find) {
  const registry = { requests: 0 };
  const server = createServer((request, reply) => {
    registry.requests += 1;
    const [type, body] = find(decodeURIComponent(request.url), registry.url) ?? [];
    reply.writeHead(body ? 200 : 404, { 'content-type': type ?? 'text/plain' }).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  cleanUp(t, () => closeServer(server));
  return Object.assign(registry, { url: `http://127.0.0.1:${server.address().port}` });
}

// Of the packages in these folders.
export function startNpmRegistry(t, folders) {
  const manifests = folders.map((folder) => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')));
  return serve(t, (path, url) => {
    const number = /^\/-\/(\d+)\.tgz$/.exec(path)?.[1];
    const pack = ['-cz', '--exclude=./node_modules', '--transform=s,^\\.,package,', '-C', folders[number], '.'];
    if (number) return ['application/gzip', execFileSync('tar', pack, { maxBuffer: 1 << 28 })];
    const versions = manifests
      .map((manifest, index) => ({ ...manifest, dist: { tarball: `${url}/-/${index}.tgz` } }))
      .filter(({ name }) => `/${name}` === path);
    if (versions.length === 0) return undefined;
    const byNumber = Object.fromEntries(versions.map((one) => [one.version, one]));
    return ['application/json', JSON.stringify({ name: path.slice(1), versions: byNumber, 'dist-tags': { latest: versions[0].version } })];
  });
}

// Of the wheels in this folder.
export function startPythonIndex(t, folder) {
  const wheels = readdirSync(folder).filter((name) => name.endsWith('.whl'));
  return serve(t, (path) => {
    if (wheels.includes(basename(path))) return ['application/zip', readFileSync(join(folder, basename(path)))];
    const own = wheels.filter((name) => name.toLowerCase().startsWith(`${basename(path).replaceAll('-', '_')}-`));
    return ['text/html', own.map((name) => `<a href="/${name}">${name}</a>`).join('')];
  });
}
