// Takes a request to cancel a mirror. Asking again tells how far that has come.

import { IcebridgeError } from '../../../schemas/errors.ts'
import { CANCELLING, isCancelled } from '../../topics/service.ts'
import { FRESH } from '../journal.ts'
import { layoutNamed } from '../kafka-view.ts'
import { CHANNEL, type Migrations } from '../needs.ts'
import { type Cancelled, NO_FAREWELL, outcomeOf } from './outcome.ts'

const WAYS_BACK: Readonly<Record<string, string>> = {
  cutover: 'Wait until the cutover has ended.',
  diskless: 'Run "icebridge rollback" first.',
  rollback: 'Wait until the rollback has ended.',
}

export async function requestCancel(services: Migrations, name: string): Promise<Cancelled> {
  const { topics, journal, database, runs } = services
  await topics.refresh()
  const topic = topics.byName(name)
  const wasQueued = await runs.withdraw({ name })
  if (topic === undefined) {
    return wasQueued ? outcomeOf(name, NO_FAREWELL) : earlierOutcome(services, name)
  }
  if (topic.phase === 'mirroring') {
    // The new epoch refuses the mirror's next commit, and a cutover that is about to hold.
    await topics.reroute(topic, CANCELLING, (transaction) =>
      journal.note(transaction, topic.id, { ...FRESH, farewell: undefined }),
    )
    database.notify(CHANNEL)
  } else if (topic.phase !== 'classic') {
    const message = `Only a mirror can be cancelled, and ${name} is in phase ${topic.phase}.`
    throw new IcebridgeError('conflict', `${message} ${WAYS_BACK[topic.phase]}`)
  }
  return outcomeOf(name, undefined)
}

async function earlierOutcome(services: Migrations, name: string): Promise<Cancelled> {
  const { classic, topics, journal } = services
  const topic = topics.byId((await layoutNamed(classic, name)).id)
  if (topic && isCancelled(topic)) return outcomeOf(name, (await journal.read(topic.id)).farewell)
  throw new IcebridgeError('conflict', `${name} is not being mirrored, so nothing was cancelled.`)
}
