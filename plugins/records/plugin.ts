// Provides `Records`, with Kafka or without.
import { Records } from '../../runtime/hosted/records.ts'
import { provider } from '../../runtime/plugin.ts'
import { Classic, WITH_KAFKA, WITHOUT_KAFKA } from '../classic/service.ts'
import { Log } from '../diskless/service.ts'
import { Witness } from '../gateway/service.ts'
import { Topics } from '../topics/service.ts'
import { Cursors } from './cursors.ts'
import { type Needs, partitionCounts } from './directory.ts'
import { Produces } from './producing.ts'
import { batchReader, recordReader } from './reader.ts'
import { Writer } from './writer.ts'

const common = {
  provides: { records: Records },
  async start({
    services,
  }: {
    services: Needs & { witness?: Witness }
  }): Promise<{ records: Records }> {
    const produces = new Produces(services.witness)
    services.topics.beforeAcknowledging((topic) => produces.drain(topic))
    const records: Records = {
      partitionCounts: (names) => partitionCounts(services, names),
      reader: (positions) => recordReader(new Cursors(services, positions)),
      batchReader: (positions) => batchReader(new Cursors(services, positions)),
      writer: () => new Writer(services, produces),
    }
    return { records }
  },
}

export default [
  provider({
    ...common,
    name: 'records',
    needs: { topics: Topics, log: Log, classic: Classic, witness: Witness },
    ...WITH_KAFKA,
  }),
  provider({
    ...common,
    name: 'records-without-kafka',
    needs: { topics: Topics, log: Log },
    ...WITHOUT_KAFKA,
  }),
]
