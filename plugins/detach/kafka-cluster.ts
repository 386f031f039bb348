// Reads what Kafka holds beside groups and producers: ACLs, and what cannot be imported.
import { isKind } from '../../schemas/errors.ts'
import {
  DescribeAcls,
  DescribeClientQuotas,
  DescribeDelegationToken,
  DescribeUserScramCredentials,
} from '../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import { check, Denial, type KafkaClient } from '../classic/service.ts'
import type { Acl } from '../standalone/service.ts'
import { some } from './findings.ts'
import type { Finding } from './report.ts'

const ANY = 1
const ANY_NAME = 2
const DESCRIBE = 'Describe on the cluster'

/** Undefined if Kafka has no authorizer. */
export async function aclsOf(kafka: KafkaClient): Promise<Acl[] | undefined> {
  const { errorCode, resources } = await kafka.call(DescribeAcls, {
    resourceTypeFilter: ANY,
    resourceNameFilter: null,
    patternTypeFilter: ANY,
    principalFilter: null,
    hostFilter: null,
    operation: ANY,
    permissionType: ANY,
  })
  if (errorCode === ErrorCode.SECURITY_DISABLED) return undefined
  check(errorCode, 'list its ACLs', DESCRIBE)
  return resources.flatMap(({ acls, resourceType, resourceName, patternType }) =>
    acls.map(({ principal, host, operation, permissionType }) => {
      return { resourceType, resourceName, patternType, principal, host, operation, permissionType }
    }),
  )
}

interface Leftover {
  readonly code: string
  readonly what: string
  readonly remedy: string
  owners(kafka: KafkaClient): Promise<string[]>
}

const LEFTOVERS: readonly Leftover[] = [
  {
    code: 'scram',
    what: 'SCRAM secrets',
    remedy: "Give these users their passwords in the workers' settings first.",
    async owners(kafka) {
      // An empty list means all, as null does. But Kafka never answers a null that it denies.
      const answer = await kafka.call(DescribeUserScramCredentials, { users: [] })
      check(answer.errorCode, 'list its users', DESCRIBE)
      return answer.results.map(({ user }) => user)
    },
  },
  {
    code: 'quotas',
    what: 'quotas',
    remedy: 'Icebridge enforces none.',
    async owners(kafka) {
      const ofAddresses = [{ entityType: 'ip', matchType: ANY_NAME, match: null }]
      const answers = await Promise.all(
        [[], ofAddresses].map((components) => kafka.call(DescribeClientQuotas, { components })),
      )
      return answers.flatMap(({ errorCode, entries }) => {
        check(errorCode, 'list its quotas', 'DescribeConfigs on the cluster')
        const parts = (entries ?? []).flatMap(({ entity }) => entity)
        return parts.map((part) => `${part.entityType} ${part.entityName ?? '(default)'}`)
      })
    },
  },
  {
    code: 'tokens',
    what: 'delegation tokens',
    remedy: 'Give their clients passwords first.',
    async owners(kafka) {
      // It answers with an error, and no tokens, where they are switched off.
      const { tokens } = await kafka.call(DescribeDelegationToken, { owners: null })
      return tokens.map(({ principalName }) => principalName)
    },
  },
]

export async function leftoversOf(kafka: KafkaClient): Promise<Finding[]> {
  const findings: Finding[] = []
  for (const { code, what, remedy, owners } of LEFTOVERS) {
    try {
      const names = [...new Set(await owners(kafka))]
      const message = `Kafka has ${what} for ${some(names)}.`
      if (names.length > 0) findings.push({ code, message, remedy })
    } catch (error) {
      if (!(error instanceof Denial) && !isKind(error, 'invalid')) throw error
      findings.push({ code, message: `Kafka may have ${what}, but does not say.`, remedy })
    }
  }
  return findings
}
