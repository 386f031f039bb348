// The classic group protocol's state machine, on a clock that the test moves.
import { describe, expect, test } from 'vitest'
import {
  type JoinAnswer,
  join,
  joinAnswer,
} from '../../../plugins/standalone/groups/classic/join.ts'
import { CLASSIC } from '../../../plugins/standalone/groups/classic/kind.ts'
import {
  assign,
  heartbeat,
  leave,
  syncAnswer,
} from '../../../plugins/standalone/groups/classic/membership.ts'
import { EMPTY, type Profile } from '../../../plugins/standalone/groups/classic/state.ts'
import type { Committer, Moment } from '../../../plugins/standalone/groups/kind.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'

const SESSION_MS = 10_000
const REBALANCE_MS = 60_000

type Options = Partial<Profile> & { apiVersion?: number; isNew?: boolean }

function offering(...names: string[]): Options {
  return { protocols: names.map((name) => ({ name, metadata: '' })) }
}

class Group {
  state = EMPTY
  rules = { maxMembers: 3, initialDelayMs: 0 }
  nowMs = 1000
  awakeSinceMs = 0
  readonly #heard = new Map<string, number>()

  /** Stable, and led by the first. */
  static of(members: Record<string, Options>): Group {
    const group = new Group()
    group.rules.initialDelayMs = 1
    for (const [id, options] of Object.entries(members)) group.join(id, options)
    group.pass(1)
    group.assign()
    group.rules.initialDelayMs = 0
    return group
  }

  get ids(): string[] {
    return this.state.members.map(({ id }) => id)
  }

  join(id: string, options: Options = {}): JoinAnswer | undefined {
    const { apiVersion = 3, isNew = !this.ids.includes(id), ...given } = options
    const profile = {
      instanceId: null,
      clientId: '',
      clientHost: '',
      sessionTimeoutMs: SESSION_MS,
      rebalanceTimeoutMs: REBALANCE_MS,
      protocols: [{ name: 'range', metadata: '' }],
      ...given,
    }
    const ids = { memberId: isNew ? '' : id, freshId: id }
    const request = { ...ids, apiVersion, protocolType: 'consumer', profile }
    const { state, answer } = join(this.state, request, this.rules, this.nowMs)
    this.state = state
    return answer ?? joinAnswer(state, { memberId: id, instanceId: profile.instanceId })
  }

  as(memberId: string, instanceId: string | null = null) {
    const { generation } = this.state
    return { memberId, instanceId, generation, protocolType: null, protocolName: null }
  }

  assign(leaderId = this.state.leaderId ?? ''): void {
    const assignments = new Map(this.ids.map((id) => [id, btoa(`for ${id}`)]))
    this.state = assign(this.state, this.as(leaderId), assignments, this.nowMs)
  }

  /** Also checks that `dueMs` never lets a timeout be missed. */
  pass(ms: number, ...alive: string[]): void {
    this.nowMs += ms
    for (const id of alive) this.#heard.set(id, this.nowMs)
    const { nowMs, awakeSinceMs } = this
    const heardMs = (id: string): number => Math.max(awakeSinceMs, this.#heard.get(id) ?? 0)
    const moment: Moment = { nowMs, awakeSinceMs, heardMs }
    const next = CLASSIC.expire(this.state, moment)
    expect(next !== this.state).toBe((CLASSIC.dueMs(this.state, moment) ?? Infinity) <= nowMs)
    this.state = next
  }
}

describe('joining', () => {
  test('a newcomer comes back with the id that it is given, unless that has lapsed', () => {
    const group = new Group()
    const invited = { errorCode: ErrorCode.MEMBER_ID_REQUIRED, memberId: 'late' }
    expect(group.join('late', { apiVersion: 9 })).toMatchObject(invited)
    group.pass(SESSION_MS)
    expect(group.join('late', { isNew: false })?.errorCode).toBe(ErrorCode.UNKNOWN_MEMBER_ID)
    group.join('a', { apiVersion: 9 })
    expect(group.join('a', { isNew: false })).toMatchObject({ generationId: 1, leader: 'a' })
  })

  test('each newcomer prolongs the first rebalance, and the majority picks the protocol', () => {
    const group = new Group()
    group.rules.initialDelayMs = 100
    group.join('a', offering('own', 'range', 'sticky'))
    group.pass(99)
    group.join('b', offering('sticky', 'range'))
    group.join('c', offering('sticky', 'range'))
    group.pass(99)
    expect(joinAnswer(group.state, group.as('a'))).toBeUndefined()
    group.pass(1)
    expect(joinAnswer(group.state, group.as('a'))?.members).toHaveLength(3)
    const follower = { generationId: 1, protocolName: 'sticky', members: [] }
    expect(joinAnswer(group.state, group.as('b'))).toMatchObject(follower)
  })

  test('a member that does not fit changes nothing', () => {
    const group = Group.of({ a: {}, b: {}, c: {} })
    const before = group.state
    expect(group.join('d')?.errorCode).toBe(ErrorCode.GROUP_MAX_SIZE_REACHED)
    expect(group.join('b', offering('own'))?.errorCode).toBe(ErrorCode.INCONSISTENT_GROUP_PROTOCOL)
    expect(group.state).toBe(before)
  })

  test('a follower that repeats itself starts no rebalance, but the leader does', () => {
    const group = Group.of({ a: {}, b: {} })
    expect(group.join('b')).toMatchObject({ generationId: 1 })
    expect(group.join('a')).toBeUndefined()
    expect(heartbeat(group.state, group.as('b'))).toBe(ErrorCode.REBALANCE_IN_PROGRESS)
    expect(group.join('b')).toMatchObject({ generationId: 2 })
    group.assign('b')
    expect(syncAnswer(group.state, group.as('b'))).toBeUndefined()
    group.assign('a')
    expect(String(syncAnswer(group.state, group.as('b'))?.assignment)).toBe('for b')
  })
})

describe('static members', () => {
  test.each([
    [9, { leader: 'new', skipAssignment: true }],
    [5, { leader: 'old', members: [] }],
  ])('a leader restarts with version %i and no rebalance', (apiVersion, answer) => {
    const group = Group.of({ old: { instanceId: 'host' }, b: {} })
    const given = group.join('new', { instanceId: 'host', apiVersion })
    expect(given).toMatchObject({ generationId: 1, ...answer })
    expect(String(syncAnswer(group.state, group.as('new', 'host'))?.assignment)).toBe('for old')
    expect(heartbeat(group.state, group.as('old', 'host'))).toBe(ErrorCode.FENCED_INSTANCE_ID)
  })

  test('one that misses a rebalance stays until its session ends, but does not lead', () => {
    const group = Group.of({ a: { instanceId: 'host' }, b: {} })
    group.join('c')
    group.pass(REBALANCE_MS, 'a', 'b')
    expect([group.ids, group.state.leaderId]).toEqual([['a', 'c'], 'c'])
    group.pass(SESSION_MS, 'c')
    expect(group.ids).toEqual(['c'])
  })

  test('an admin client removes one by its instance id', () => {
    const group = Group.of({ a: { instanceId: 'host' } })
    const leavers = [group.as('other', 'host'), group.as('', 'host')]
    expect(leave(group.state, leavers, group.nowMs)).toMatchObject({
      errorCodes: [ErrorCode.FENCED_INSTANCE_ID, ErrorCode.NONE],
      state: { phase: 'Empty', generation: 2 },
    })
  })
})

describe('timeouts', () => {
  test('a silent member is removed, but not one that waits to join', () => {
    const group = Group.of({ a: {}, b: {} })
    group.join('c')
    group.pass(SESSION_MS, 'a')
    expect(group.ids).toEqual(['a', 'c'])
  })

  test('none counts while the workers or the database are away', () => {
    const group = Group.of({ a: {}, b: {} })
    group.join('a')
    group.awakeSinceMs = group.nowMs + 10 * REBALANCE_MS
    group.pass(10 * REBALANCE_MS + SESSION_MS - 1)
    expect(group.ids).toEqual(['a', 'b'])
    group.pass(1)
    expect(group.ids).toEqual(['a'])
  })

  test('a leader that never assigns is removed', () => {
    const group = Group.of({ a: {}, b: {} })
    group.join('a')
    group.join('b')
    group.pass(REBALANCE_MS, 'a', 'b')
    expect([group.ids, group.state.phase]).toEqual([['b'], 'PreparingRebalance'])
  })
})

test('who may commit', () => {
  const group = Group.of({ a: {} })
  const check = (who: Partial<Committer>, state = group.state): number =>
    CLASSIC.checkCommit(state, { ...group.as('a'), isTransactional: false, apiVersion: 8, ...who })
  const outsider = { memberId: '', generation: -1 }
  expect(check({})).toBe(ErrorCode.NONE)
  expect(check({ generation: 0 })).toBe(ErrorCode.ILLEGAL_GENERATION)
  expect(check(outsider)).toBe(ErrorCode.UNKNOWN_MEMBER_ID)
  expect(check(outsider, EMPTY)).toBe(ErrorCode.NONE)
  expect(check({}, EMPTY)).toBe(ErrorCode.UNKNOWN_MEMBER_ID)
  group.join('a')
  expect(check({})).toBe(ErrorCode.REBALANCE_IN_PROGRESS)
  expect(check({ isTransactional: true })).toBe(ErrorCode.NONE)
})
