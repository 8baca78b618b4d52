// Asks under random events, with the promises checked after each.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { checkPromises, storiesOf } from './simulation/promises.mjs';
import { length, simulate } from './simulation/simulate.mjs';
import { startOnBadMachine } from './support/bad-machine.mjs';
import { seed } from './support/random.mjs';

// Each falsifies what was observed of one approved call that ran.
const falsehoods = {
  'ran more often than the log permits': ({ story }) => (story.dispatches[0].type = 'gateway.other'),
  'ran, and is logged as not run': ({ story }) => (story.results[0].gateway.outcome = 'not_run'),
  'is logged as run, and was not': ({ runs, run }) => runs.splice(runs.indexOf(run), 1),
  'the log has a gap': ({ log }) => log.splice(1, 1),
  'sent on twice': ({ runs, run }) => runs.push(run),
  'the arguments were changed': ({ run }) => (run.bytes += ' '),
  'agent.mcp_tool_result twice': ({ log, story }) =>
    log.push({ ...story.results[0], gateway: { seq: log.length + 1 } }),
  'got allow, and not': ({ story }) => (story.use.evaluated_permission = 'allow'),
  'ran against the rules': ({ answers, story }) => {
    for (const answer of answers) if (answer.askId === story.use.id) answer.result = 'deny';
  },
  'no approver gave': ({ story }) => (story.confirmations[0].gateway.principal = 'agent'),
  "the agent key's answer got 200": ({ answers }) => answers.push({ key: 'agent', status: 200 }),
  'went unapproved': ({ story }) => (story.confirmations[0].type = 'gateway.other'),
};

test(`one gateway keeps its promises through ${length} random steps (seed ${seed})`, async (t) => {
  const world = await simulate(t, async (config) => [await startOnBadMachine(t, config)]);

  await t.test('and the checks notice each kind of breach', () => {
    const attempts = world.attempts.map(({ call, bytes, at, text }) => ({ call, bytes, at, text }));
    for (const [words, falsify] of Object.entries(falsehoods)) {
      const runs = world.runs.map((run) => ({ ...run, attempt: attempts[world.attempts.indexOf(run.attempt)] }));
      const observed = { ...structuredClone({ log: world.log, answers: world.answers, regimes: world.regimes }), attempts, runs };
      const stories = storiesOf(observed.log);
      const story = stories.find(
        ({ use, name, results }) =>
          use.name === 'write' && results[0].gateway.outcome === 'completed' && stories.filter((other) => other.name === name).length === 1,
      );
      falsify({ ...observed, story, run: runs.find((run) => run.attempt.call.name === story.name) });
      assert.throws(() => checkPromises({ ...observed, runsBeforeLog: world.runs.length }), new RegExp(words));
    }
  });
});
