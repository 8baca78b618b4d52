// The first four promises, as checks of what was observed:
//   attempts  each request for a call: {call, bytes, at, text}. A call is repeated by further attempts
//   runs      the servers' own record: {attempt, bytes, at}. The first `runsBeforeLog` were there before the log was read
//   answers   each confirmation that was sent: {askId, result, key, at, status}. With no status, its fate is unknown
//   log       all events
//   regimes   see model.mjs
import assert from 'node:assert/strict';
import { verdictsBetween } from './model.mjs';

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) (groups.get(keyOf(item)) ?? groups.set(keyOf(item), []).get(keyOf(item))).push(item);
  return (key) => groups.get(key) ?? [];
}

// Each use with the later events that name it.
export function storiesOf(log) {
  const naming = groupBy(log, (event) => event.mcp_tool_use_id ?? event.tool_use_id ?? event.gateway.tool_use_id);
  return log
    .filter((event) => event.type === 'agent.mcp_tool_use')
    .map((use) => {
      const of = (type) => naming(use.id).filter((event) => event.type === type);
      return {
        use,
        name: `${use.gateway.principal}/${use.input.n}`,
        confirmations: of('user.tool_confirmation'),
        dispatches: of('gateway.dispatched'),
        results: of('agent.mcp_tool_result'),
      };
    });
}

export const isPermitted = ({ use, dispatches }) => use.evaluated_permission === 'allow' || dispatches.length > 0;
const outcomeOf = ({ results }) => results[0]?.gateway.outcome;
const mayHaveCounted = ({ status }) => status === 200 || status === undefined || status >= 500;

function nothingRunsUnrecorded({ log, runs, runsBeforeLog }, { calls, storiesOfCall, runsOfCall }) {
  log.forEach((event, index) => assert.equal(event.gateway.seq, index + 1, 'promise 1: the log has a gap'));
  const earlyRuns = groupBy(runs.slice(0, runsBeforeLog), (run) => run.attempt.call);
  for (const call of calls) {
    const permitted = storiesOfCall(call.name).filter(isPermitted);
    const ran = earlyRuns(call).length;
    assert.ok(ran <= permitted.length, `promise 1: ${call.name} ran more often than the log permits`);
    const ending = (outcome) => permitted.filter((story) => outcomeOf(story) === outcome).length;
    assert.ok(ran <= permitted.length - ending('not_run'), `promise 1: ${call.name} ran, and is logged as not run`);
    assert.ok(ending('completed') <= runsOfCall(call).length, `promise 1: ${call.name} is logged as run, and was not`);
  }
}

function whatWasJudgedRunsOnce({ attempts, runs }, { stories, callNamed, runsOfCall }) {
  assert.equal(new Set(runs.map((run) => run.attempt)).size, runs.length, 'promise 2: a request was sent on twice');
  for (const { attempt, bytes } of runs) assert.equal(bytes, attempt.bytes, 'promise 2: the arguments were changed');
  for (const { call, text } of attempts.filter((attempt) => attempt.text?.startsWith('result of')))
    assert.ok(text === `result of ${call.name}` && runsOfCall(call).length > 0, `promise 2: ${call.name} got ${text}`);
  for (const { use, name, confirmations, dispatches, results } of stories) {
    const { tool, amount } = callNamed.get(name);
    assert.deepEqual([use.name, use.input.amount], [tool, amount], 'promise 2: another call was recorded');
    for (const events of [confirmations, dispatches, results])
      assert.ok(events.length <= 1, `promise 2: ${use.id} has ${events[0]?.type} twice`);
    const order = [use, ...confirmations, ...dispatches, ...results].map((event) => event.gateway.seq);
    assert.ok(
      order.every((seq, index) => index === 0 || seq > order[index - 1]),
      `promise 2: the events of ${use.id} are out of order`,
    );
  }
}

function doubtNeverAllows({ regimes, runs }, { stories, callNamed, approvalsOf }) {
  for (const { use, name } of stories) {
    const call = callNamed.get(name);
    const expected = verdictsBetween(regimes, call, call.at, use.seenAt);
    assert.ok(
      expected.includes(use.evaluated_permission) || use.gateway.reason?.code === 'server_unavailable',
      `promise 3: ${use.id} of ${name} got ${use.evaluated_permission}, and not ${expected}`,
    );
  }
  for (const { attempt, at } of runs) {
    const { call } = attempt;
    const judged = (from) => verdictsBetween(regimes, call, from, at);
    // An approved call is judged once more.
    const passesAfter = (approval) => judged(Math.max(approval.at, attempt.at)).some((verdict) => verdict !== 'deny');
    assert.ok(
      judged(attempt.at).includes('allow') || approvalsOf(call).some(passesAfter),
      `promise 3: ${call.name} ran against the rules`,
    );
  }
}

function onlyApproversApprove({ answers }, { stories, answersTo }) {
  for (const { key, status } of answers)
    assert.ok(key === 'approver' || status === 403 || !status, `promise 4: the ${key} key's answer got ${status}`);
  for (const { use, confirmations, dispatches } of stories) {
    const counted = answersTo(use.id).filter((answer) => answer.key === 'approver' && mayHaveCounted(answer));
    for (const { result, gateway } of confirmations) {
      const given = gateway.principal === 'approver' && counted.some((answer) => answer.result === result);
      assert.ok(given, `promise 4: no approver gave ${use.id} its ${result}`);
    }
    assert.ok(dispatches.length === 0 || confirmations[0]?.result === 'allow', `promise 4: ${use.id} went unapproved`);
    const accepted = counted.filter((answer) => answer.status === 200);
    assert.ok(accepted.length <= confirmations.length, `promise 4: an accepted answer to ${use.id} is not in the log`);
  }
}

export function checkPromises(observed) {
  const stories = storiesOf(observed.log);
  const calls = new Set(observed.attempts.map((attempt) => attempt.call));
  const storiesOfCall = groupBy(stories, (story) => story.name);
  const answersTo = groupBy(observed.answers, (answer) => answer.askId);
  const views = {
    stories,
    calls,
    storiesOfCall,
    answersTo,
    callNamed: new Map([...calls].map((call) => [call.name, call])),
    runsOfCall: groupBy(observed.runs, (run) => run.attempt.call),
    approvalsOf: (call) =>
      storiesOfCall(call.name)
        .flatMap(({ use }) => answersTo(use.id))
        .filter((answer) => answer.result === 'allow' && mayHaveCounted(answer)),
  };
  for (const check of [nothingRunsUnrecorded, whatWasJudgedRunsOnce, doubtNeverAllows, onlyApproversApprove])
    check(observed, views);
}
