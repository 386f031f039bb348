// What a run over many topics is, and which of its topics are due. No I/O.
import type { SettingTexts } from '../../../runtime/settings.ts'
import type { Target } from '../journal.ts'
import { DEFAULT_CONCURRENCY, type Limits } from './limits.ts'

export interface Run extends Limits {
  readonly id: string
  readonly to: Target
  readonly settings: SettingTexts
  /** The connector that declared it, if one did. */
  readonly connector?: string
}

/**
 * - `starting`: it has a place, and its migration may or may not have been asked for yet.
 * - `waiting`: its migration goes on, but has stood still for so long that it has lost its place.
 */
export type State = 'queued' | 'starting' | 'running' | 'waiting' | 'done' | 'failed'

/** A topic's part in a run. A topic is in one run at a time. */
export interface Member {
  readonly name: string
  readonly runId: string
  readonly position: number
  readonly state: State
  /** Why it failed. */
  readonly error: string | null
  /** The topic's own rate limit, which it gets back when it is through. */
  readonly ownLimit: string | null
}

/** What `GET /runs/{id}` answers. */
export interface RunStatus extends Run {
  readonly topics: readonly Pick<Member, 'name' | 'state' | 'error'>[]
}

export const ENDED: readonly State[] = ['done', 'failed']

export function hasEnded({ state }: Pick<Member, 'state'>): boolean {
  return ENDED.includes(state)
}

export function isUnderWay(member: Pick<Member, 'state'>): boolean {
  return member.state !== 'queued' && !hasEnded(member)
}

/** The queued topics for which there is a place. `members` are in the queue's order. */
export function dueOf(run: Run, members: readonly Member[]): Member[] {
  const taken = members.filter(({ state }) => state === 'starting' || state === 'running').length
  const places = Math.max(0, (run.concurrency ?? DEFAULT_CONCURRENCY) - taken)
  return members.filter(({ state }) => state === 'queued').slice(0, places)
}

/** A topic that another run had begun is asked for again at once, since its mirror is running. */
export function joining(
  run: Run,
  name: string,
  position: number,
  before: Member | undefined,
): Member {
  const isBegun = before !== undefined && isUnderWay(before)
  const state = isBegun ? 'starting' : 'queued'
  return {
    name,
    runId: run.id,
    position,
    state,
    error: null,
    ownLimit: isBegun ? before.ownLimit : null,
  }
}
