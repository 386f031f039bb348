// A standalone worker's log and transaction coordinator answer as Kafka's do.
import { isDeepStrictEqual } from 'node:util'
import type { Allowed } from './compare.ts'
import { having, isAt } from './difference.ts'
import { compareStandalone } from './standalone.ts'
import { coordination } from './steps/coordination.ts'
import { withoutTransactions, withTransactions } from './steps/log.ts'

const allowed: Allowed = {
  'Groups in a transaction': (one) =>
    isAt(one, 'DescribeTransactions', 'topics') &&
    one.path.endsWith('.topics') &&
    isDeepStrictEqual(
      having('topic', one.reference).filter(({ topic }) => topic !== '__consumer_offsets'),
      one.candidate,
    ),
}

compareStandalone({
  families: {
    'without transactions': withoutTransactions,
    'with transactions': withTransactions,
    'as a coordinator': coordination,
  },
  differences: { allowed, page: 'compatibility.md', heading: 'A standalone coordinator' },
})
