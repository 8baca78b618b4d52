// A call as the log, the timelines and the inbox all show it.
import type { JSX } from 'preact';
import { type Answered, type Call, type Mark, causeOf, endingOf, peopleOf, reasonOf } from '../data/calls';
import { type Check, labelOf, textOf } from '../data/events';
import { duration, secondOf } from '../data/format';
import { linkTo, linkToStep } from '../data/place';
import { Badge, ToolName } from './common';
import { Long, Short } from './text';
import { Arguments } from './value';

export function Verdict({ call }: { call: Call }): JSX.Element {
  const denial = call.answers.filter(({ result }) => result === 'deny');
  const allowed = call.answers.at(-1)?.standing_approval ? 'standing approval of' : 'allowed by';
  const answer = denial.length > 0 ? `denied by ${peopleOf(denial)}` : `${allowed} ${peopleOf(call.answers)}`;
  const stopped = call.status === 'not_run' && call.end_reason === 'stopped' ? 'a stop' : '';
  const text = [call.answers.length > 0 && answer, stopped || causeOf(call)].filter(Boolean).join(' · ');
  return (
    <span class="verdict" title={text}>
      <Short text={text} />
    </span>
  );
}

function MarkSource({ mark }: { mark: Mark }): JSX.Element {
  return (
    <p class="quiet">
      The mark <Short text={`“${mark.mark}”`} /> was set by{' '}
      <a href={linkTo('asks', mark.event_id)}>
        a call of <ToolName server={mark.server} tool={mark.tool} />
      </a>
      .
    </p>
  );
}

function Checks({ checks = [], of }: { checks?: Check[]; of: string }): JSX.Element {
  return (
    <>
      {checks.map(({ id, decision, message }) => (
        <p key={id} class="quiet">
          <Badge word={decision} /> <Short text={`The checker ${id}, on the ${of}${message ? `: ${message}` : ''}`} />
        </p>
      ))}
    </>
  );
}

// Why it was decided so, and what else bears on that.
export function Grounds({ call }: { call: Call }): JSX.Element {
  const { observed = [], sets_marks: marks = [], checks, method } = call.gateway;
  return (
    <>
      {reasonOf(call) && (
        <p>
          <Long text={reasonOf(call)} />{' '}
          {causeOf(call) && (
            <span class="badge">
              <Short text={causeOf(call)} />
            </span>
          )}
        </p>
      )}
      {method && <p class="quiet">This is a request to read from the server, and no call of a tool.</p>}
      {call.reason?.marks?.map((mark) => (
        <MarkSource key={mark.mark} mark={mark} />
      ))}
      <Checks checks={checks} of="call" />
      {marks.length > 0 && (
        <p class="quiet">
          <Short text={`Running it marks the conversation as ${marks.map(({ mark }) => `“${mark}”`).join(', ')}.`} />
        </p>
      )}
      {observed.map(({ rule, effect }) => (
        <p key={rule} class="quiet">
          <Short text={`The rule ${rule} only observes. Enforced, it would ${labelOf(effect)}.`} />
        </p>
      ))}
    </>
  );
}

function AnswerLine({ answer, call }: { answer: Answered; call: Call }): JSX.Element {
  const wait = duration(Date.parse(answer.at) - Date.parse(call.at));
  const how = answer.standing_approval ? ', with a standing approval' : ` after ${wait}`;
  const where = answer.answered_in_host ? ", in the host's own prompt" : '';
  const verb = answer.result === 'allow' ? 'Allowed' : 'Denied';
  return (
    <p>
      <Long text={`${verb} by ${answer.by}${how}${where}${answer.message ? `: ${answer.message}` : '.'}`} />
    </p>
  );
}

export function CallDetails({ call }: { call: Call }): JSX.Element {
  const { result, ran_at: ran, ran_in_session_id: elsewhere } = call;
  return (
    <>
      <Grounds call={call} />
      <Arguments call={call} />
      {call.gateway.input_truncated && <p class="quiet">The log holds only a part of these arguments.</p>}
      {call.answers.map((answer) => (
        <AnswerLine key={answer.by} answer={answer} call={call} />
      ))}
      <p>
        {endingOf(call)} {ran && <span class="quiet">It began at {secondOf(ran)}. </span>}
        {call.status === 'waiting' && <a href={linkTo('asks', call.id)}>Open the ask</a>}
        {elsewhere && (
          <span class="quiet">
            It was asked in <a href={linkToStep(call.session_id, call.id, call.at)}>one session</a> and collected in{' '}
            <a href={linkToStep(elsewhere, call.id, call.at)}>a later one</a>.
          </span>
        )}
      </p>
      <Checks checks={result?.gateway.checks} of="result" />
      {result && textOf(result) && (
        <>
          <p class="quiet">What the caller got</p>
          <pre class="source">
            <Long text={textOf(result)} />
          </pre>
        </>
      )}
      {result?.gateway.result_truncated && <p class="quiet">The log holds only the start of this result.</p>}
    </>
  );
}
