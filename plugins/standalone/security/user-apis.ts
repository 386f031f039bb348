// DescribeUserScramCredentials and AlterUserScramCredentials.
import type { Logger } from 'pino'
import type { Database, Transaction } from '../../../runtime/services.ts'
import { groupBy } from '../../../schemas/group-by.ts'
import {
  AlterUserScramCredentials,
  DescribeUserScramCredentials,
} from '../../../schemas/kafka/codec.ts'
import type { Failure } from '../../../schemas/kafka/failure.ts'
import { type Handler, handler } from '../broker/handler.ts'
import { DONE, refusal } from '../broker/refusal.ts'
import { changeCredential, MISSING, TWICE } from './credential-changes.ts'
import { audit, unlessAllowed } from './guards.ts'
import { raiseRevision, tablesOf } from './tables.ts'
import type { Users } from './users.ts'

const VERSIONS = { min: 0, max: 0 }
const MAX_CHANGES = 1000

const FIXED = refusal('POLICY_VIOLATION', 'The user is in standalone.users. Change it there.')
const TOO_MANY = refusal('INVALID_REQUEST', `Change at most ${MAX_CHANGES} users in one request.`)

type Infos = { mechanism: number; iterations: number }[]

async function infosByUser(sql: Transaction, { fixed }: Users): Promise<Map<string, Infos>> {
  const rows = await tablesOf(sql)
    .selectFrom('standalone_credentials')
    .select(['name', 'mechanism', 'iterations'])
    .orderBy('name')
    .orderBy('mechanism')
    .execute()
  const stored = rows.map(({ name, mechanism, iterations }) => ({
    name,
    mechanism: Number(mechanism),
    iterations: Number(iterations),
  }))
  const infos: Map<string, Infos> = groupBy(stored, ({ name }) => name)
  for (const [name, credentials] of fixed) {
    infos.set(
      name,
      credentials.map(({ scram, iterations }) => ({ mechanism: scram.code, iterations })),
    )
  }
  return infos
}

export function userHandlers(database: Database, users: Users, log: Logger): Handler[] {
  const describe = handler(DescribeUserScramCredentials, VERSIONS, async (call) => {
    const asked = (call.body.users ?? []).map(({ name }) => name)
    const refused = unlessAllowed(call, 'describe')
    if (refused) return { ...refused, results: asked.map((user) => ({ user, ...refused })) }
    const infos = await infosByUser(database.sql, users)
    const mentions = groupBy(asked.length > 0 ? asked : infos.keys(), (name) => name)
    const results = [...mentions].map(([user, { length }]) => {
      const credentialInfos = infos.get(user)
      if (length > 1) return { user, ...TWICE }
      return credentialInfos ? { user, ...DONE, credentialInfos } : { user, ...MISSING }
    })
    return { ...DONE, results }
  })

  const alter = handler(AlterUserScramCredentials, VERSIONS, async (call) => {
    const changes = groupBy([...call.body.deletions, ...call.body.upsertions], ({ name }) => name)
    const refused =
      unlessAllowed(call, 'alter') ?? (changes.size > MAX_CHANGES ? TOO_MANY : undefined)
    if (refused) return { results: [...changes.keys()].map((user) => ({ user, ...refused })) }
    const results: (Failure & { user: string })[] = []
    await database.transaction(async (transaction) => {
      await raiseRevision(transaction)
      for (const [user, own] of changes) {
        const outcome = users.fixed.has(user) ? FIXED : await changeCredential(transaction, own)
        results.push({ user, ...outcome })
      }
    })
    const names = results.filter(({ errorCode }) => errorCode === 0).map(({ user }) => user)
    if (names.length > 0) audit(log, call, { names }, 'Credentials were changed')
    return { results }
  })

  return [describe, alter]
}
