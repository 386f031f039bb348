// Answers Kafka's tools about what a diskless cluster lacks: disks, replicas to move, and quotas.
import {
  DescribeClientQuotas,
  DescribeLogDirs,
  ListPartitionReassignments,
} from '../../../schemas/kafka/codec.ts'
import { CLUSTER } from '../broker/access.ts'
import { type Handler, handler } from '../broker/handler.ts'
import { DONE } from '../broker/refusal.ts'
import { CLUSTER_DENIED } from './rules.ts'

export const ABSENT: readonly Handler[] = [
  handler(ListPartitionReassignments, { min: 0, max: 0 }, async (call) =>
    call.may('describe', CLUSTER) ? DONE : CLUSTER_DENIED,
  ),
  handler(DescribeLogDirs, { min: 1, max: 4 }, async (call) =>
    call.may('describe', CLUSTER) ? {} : { errorCode: CLUSTER_DENIED.errorCode },
  ),
  handler(DescribeClientQuotas, { min: 0, max: 1 }, async (call) =>
    call.may('describe-configs', CLUSTER)
      ? { ...DONE, entries: [] }
      : { ...CLUSTER_DENIED, entries: null },
  ),
]
