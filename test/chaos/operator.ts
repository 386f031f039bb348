// Asks for migrations and rollbacks over HTTP, as a patient operator would.
import { eventually } from '../support/eventually.ts'
import type { Status } from '../support/migration.ts'
import type { Worker } from '../support/worker.ts'
import { type Installation, PATIENCE, type Rig, TABLE_SETTINGS } from './rig.ts'
import type { Step } from './schedule.ts'

const GOALS = { mirror: 'mirroring', migrate: 'diskless', rollback: 'mirroring' }

type Order = Pick<Step, 'action' | 'topic'>
export type Note = (line: string) => void

export function statusIn({ workers }: Installation, topic: string): Promise<Status> {
  return (workers[0] as Worker).get<Status>(`/topics/${topic}`)
}

async function request({ workers }: Rig, { action, topic }: Order): Promise<void> {
  const [verb, body] =
    action === 'rollback'
      ? [action, {}]
      : ['migrate', { to: GOALS[action], settings: TABLE_SETTINGS }]
  const response = await fetch(`${workers[0]?.url}/topics/${topic}/${verb}`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(body),
  })
  const answer = await response.text()
  if (!response.ok) throw new Error(`${action} ${topic} got ${response.status}: ${answer}`)
}

/** A refusal may pass, as when a worker has only just come back. Each new one gets a note. */
export function insist(rig: Rig, order: Order, note: Note): Promise<void> {
  let last: string | undefined
  const refused = (error: Error): never => {
    if (error.message !== last) note(error.message)
    last = error.message
    throw error
  }
  return eventually(() => request(rig, order).catch(refused), PATIENCE)
}

/** Resolves with the first worker to log the step's stage, or never. Call it before the request. */
export function whoReaches(
  { workers }: Rig,
  { topic, stage }: Step,
  signal: AbortSignal,
): Promise<Worker> {
  const words = `"topic":"${topic}","step":"${stage}"`
  return new Promise((resolve) => {
    for (const worker of workers) {
      const listen = (text: string): void => {
        if (text.includes(words)) resolve(worker)
      }
      const { stdout, stderr } = worker.program.child
      for (const stream of [stdout, stderr]) {
        stream.on('data', listen)
        signal.addEventListener('abort', () => stream.off('data', listen))
      }
    }
  })
}

/** A cutover or a rollback may give up during a fault. It is then asked for again, with a note. */
export async function untilDone(rig: Rig, step: Step, note: Note): Promise<void> {
  const { action, topic } = step
  const alarms = new Set<string>()
  await eventually(async () => {
    const status = await statusIn(rig, topic)
    if (status.phase === GOALS[action]) return
    for (const { name, message } of status.alarms) {
      if (!alarms.has(name)) note(`alarm ${name}: ${message}`)
      alarms.add(name)
    }
    const error = status.migration?.error
    if (error && status.phase !== 'cutover' && status.phase !== 'rollback') {
      await request(rig, step)
      note(`asked again after: ${error}`)
    }
    throw new Error(`${action} ${topic} does not end: ${JSON.stringify(status)}`)
  }, PATIENCE)
}
