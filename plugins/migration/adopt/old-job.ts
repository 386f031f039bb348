// Asks the source that `--from` names where the old job stopped, and whether it has.
import { IcebridgeError } from '../../../schemas/errors.ts'
import type { Snapshot, TableMetadata } from '../../../schemas/iceberg/metadata.ts'
import type { Topic } from '../../topics/service.ts'
import { columnsFinding } from './columns.ts'
import { connectFinding, lastCommitOf } from './connect.ts'
import { groupOffsets, membersOf } from './groups.ts'
import { SPARK_QUERY } from './history.ts'
import { jobState } from './job-state.ts'
import type { AdoptRequest, Checkpoint, JobState } from './messages.ts'
import type { Adoptions } from './needs.ts'
import type { Finding, Source } from './source.ts'
import { sparkFinding } from './spark.ts'

export interface Subject {
  readonly request: AdoptRequest
  readonly source: Source
  /** With the settings that it would have. */
  readonly topic: Topic
  readonly table: string
  readonly metadata: TableMetadata
  readonly line: readonly Snapshot[]
}

function checkpointOf({ checkpoint }: AdoptRequest): Checkpoint {
  if (checkpoint) return checkpoint
  const message = 'A worker reads no checkpoint. Use "icebridge adopt", which sends what it holds.'
  throw new IcebridgeError('invalid', message)
}

export async function stateOfJob(
  { migrations }: Adoptions,
  { request, source, line }: Subject,
): Promise<JobState> {
  const running = async (group: string, remedy: string): Promise<string | undefined> => {
    const [member] = await membersOf(migrations.classic, group)
    if (member === undefined) return undefined
    return `The old job still runs: ${member} is in the group ${group}. ${remedy} A killed member leaves when its session times out, by default after 45 seconds.`
  }
  const signs = { line, quietMs: request.quiet_ms }
  switch (source.kind) {
    case 'spark': {
      const batchStartedMs = checkpointOf(request).batches[0]?.started_ms
      return jobState({ ...signs, batchStartedMs }, Date.now())
    }
    case 'connect': {
      const group = lastCommitOf(source.connector, line)?.group ?? `connect-${source.connector}`
      const remedy = 'Stop or delete the connector; pausing it is not enough.'
      // Its tasks are in the group for as long as they can deliver anything.
      const quietMs = request.quiet_ms ?? 0
      return jobState({ line, quietMs, running: await running(group, remedy) }, Date.now())
    }
    case 'group':
      return jobState({ ...signs, running: await running(source.group, 'Stop it.') }, Date.now())
    case 'columns':
      return jobState(signs, Date.now())
  }
}

export async function whereJobStopped(needs: Adoptions, subject: Subject): Promise<Finding> {
  const { request, source, topic, metadata, line } = subject
  switch (source.kind) {
    case 'spark':
      return sparkFinding(checkpointOf(request), line, topic.name)
    case 'connect': {
      const table = { name: subject.table, uuid: metadata['table-uuid'] }
      return connectFinding(needs, source.connector, { topic: topic.name, table }, line)
    }
    case 'group':
      return groupFinding(needs, source.group, subject)
    case 'columns':
      return columnsFinding(needs, metadata, source, topic.partitions)
  }
}

/** Nothing in the table confirms a group's offsets, so the user is told what they rest on. */
async function groupFinding(
  { migrations }: Adoptions,
  group: string,
  { topic, line }: Subject,
): Promise<Finding> {
  const { offsets, warnings } = await groupOffsets(migrations.classic, group, topic.name)
  const better = lastCommitOf(group, line)
    ? 'connect:NAME'
    : line[0]?.summary[SPARK_QUERY] && 'spark:CHECKPOINT'
  warnings.push(
    better
      ? `A group can differ from the table of this kind of job: --from ${better} is exact.`
      : "A group's offsets are the table's only after a clean stop: for Flink, one with a savepoint.",
  )
  return { offsets, basis: `the group ${group}`, warnings }
}
