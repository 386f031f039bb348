// What `icebridge recover` prints.
import type { Report } from './recover.ts'
import type { TopicReport } from './recover-topic.ts'

function offsets(first: bigint, end: bigint): string {
  return end - first === 1n ? `offset ${first}` : `offsets ${first} to ${end - 1n}`
}

export function describeTopic(report: TopicReport): string {
  const { name, phase, fileCount, moved, missing, stranded } = report
  const appended = moved.map(
    ({ partition, skippedFrom, firstOffset, endOffset }) =>
      `  partition ${partition}: records whose old offsets are unknown are now at ` +
      `${offsets(firstOffset, endOffset)}, after a gap at ${offsets(skippedFrom, firstOffset)}`,
  )
  const lost = missing.map(
    ({ partition, firstOffset, endOffset }) =>
      `  partition ${partition}: no object holds ${offsets(firstOffset, endOffset)} any more`,
  )
  const tables = stranded.map((message) => `  ${message}`)
  return [`${name}: ${phase}, Parquet files: ${fileCount}`, ...appended, ...lost, ...tables].join(
    '\n',
  )
}

export function describeEnd(report: Report): string {
  const kept = report.unclaimed.map(
    (url) => `Records of an unknown topic, or with offsets given out twice, are kept in ${url}`,
  )
  const isExact =
    isWhole(report) &&
    report.topics.every(({ moved, stranded }) => moved.length + stranded.length === 0)
  const verdict = isExact ? 'Every record is at its old offset.' : 'Note the exceptions above.'
  return [...kept, `The database is recovered. ${verdict} Start the workers.`].join('\n')
}

export function isWhole({ topics, unclaimed }: Report): boolean {
  return unclaimed.length === 0 && topics.every(({ missing }) => missing.length === 0)
}
