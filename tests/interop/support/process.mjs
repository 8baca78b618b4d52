// Child processes, and what /proc says of them.
import { execFileSync, spawn } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';

// A running program whose output collects in `stdout` and `stderr`. `exited` gives {status, signal, stdout, stderr}.
export function launch(command, args, options = {}) {
  const child = spawn(command, args, options);
  const program = { child, stdout: '', stderr: '', ended: false };
  for (const stream of ['stdout', 'stderr'])
    child[stream].setEncoding('utf8').on('data', (text) => (program[stream] += text));
  child.stdin.on('error', () => {});
  child.on('error', (error) => (program.stderr += error.message));
  program.exited = new Promise((resolve) => {
    child.on('close', (status, signal) => {
      program.ended = true;
      resolve({ status, signal, stdout: program.stdout, stderr: program.stderr });
    });
  });
  return program;
}

function readProc(path) {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch {
    return '';
  }
}

export const isRunning = (pid) => /^State:\s+[^ZX\s]/m.test(readProc(`${pid}/status`));

// setLimit(pid, 'nofile', 64) sets a soft limit, which can be raised again.
export const setLimit = (pid, resource, value) => execFileSync('prlimit', [`--pid=${pid}`, `--${resource}=${value}:`]);

export function usageOf(pid) {
  const parent = new RegExp(`^PPid:\\s+${pid}$`, 'm');
  const status = readProc(`${pid}/status`);
  const field = (name) => Number(new RegExp(`^${name}:\\s+(\\d+)`, 'm').exec(status)[1]);
  const [userTicks, systemTicks] = readProc(`${pid}/stat`).split(') ')[1].split(' ').slice(11).map(Number);
  return {
    residentBytes: 1024 * field('VmRSS'),
    peakBytes: 1024 * field('VmHWM'),
    dataBytes: 1024 * field('VmData'),
    threads: field('Threads'),
    cpuSeconds: (userTicks + systemTicks) / 100,
    // Only root may list a gateway's. From Linux 6.2 the folder's size is their number.
    descriptors: statSync(`/proc/${pid}/fd`).size || (process.getuid() === 0 ? readdirSync(`/proc/${pid}/fd`).length : field('FDSize')),
    children: readdirSync('/proc')
      .filter((name) => /^\d+$/.test(name) && parent.test(readProc(`${name}/status`)))
      .map(Number),
  };
}
