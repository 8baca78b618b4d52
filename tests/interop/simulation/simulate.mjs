// MCPGATE_SEED fixes the choices, though not the timing. MCPGATE_SIMULATION_STEPS sets the length.
import assert from 'node:assert/strict';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { succeeded, until } from '../support/index.mjs';
import { seededChoices } from '../support/random.mjs';
import { mishaps } from './mishaps.mjs';
import { storiesOf } from './promises.mjs';
import { steps } from './steps.mjs';
import { World } from './world.mjs';

export const length = Number(process.env.MCPGATE_SIMULATION_STEPS ?? 300);

// Timing differs between runs, so a failure may not come again.
function keepRecord({ log, regimes, answers, attempts, gateways }, taken) {
  const calls = attempts.map(({ call, at, text, exchange }) => ({ ...call, caller: undefined, at, reply: text ?? exchange.body }));
  const file = join(mkdtempSync(join(tmpdir(), 'mcpgate-simulation-')), 'record.json');
  writeFileSync(file, JSON.stringify({ taken, regimes, calls, answers, log, output: gateways.map((each) => each.log) }));
  return file;
}

// At the end everything is stopped and restarted, after which each call must be closed.
export async function simulate(t, start) {
  const world = await World.start(t, seededChoices(), start);
  const taken = [];
  const possible = world.gateway.machine ? [...steps, ...mishaps] : steps;
  try {
    while (taken.length < length) {
      const step = world.pick(possible);
      taken.push(step.name);
      await step(world);
      await world.check();
    }
    await succeeded(world.gateway.api('POST', '/v1/gateway/stops', { all: true }));
    await world.changeRegime({ stop: {} }, () => {});
    for (const gateway of world.gateways) await gateway.restart();
    await until(async () => {
      await world.check();
      return storiesOf(world.log).every((story) => story.results.length === 1);
    });
  } catch (error) {
    t.diagnostic(`at step ${taken.length}, after ${taken.slice(-12).join(', ')}; see ${keepRecord(world, taken)}`);
    throw error;
  }
  assert.match((await world.gateway.cli(['audit', 'verify'])).stdout, /^OK/);
  const endings = {};
  for (const { use, results } of storiesOf(world.log)) {
    const { outcome, reason } = results[0].gateway;
    const ending = `${use.evaluated_permission}:${reason?.code ?? outcome}`;
    endings[ending] = (endings[ending] ?? 0) + 1;
  }
  t.diagnostic(`${world.attempts.length} requests, ${world.runs.length} runs, ${JSON.stringify(endings)}`);
  return world;
}
