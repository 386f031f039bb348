// Lists the files of a snapshot that a query needs.
import { IcebridgeError, isKind } from '../../../schemas/errors.ts'
import { decodeManifestList, hasLiveFiles } from '../../../schemas/iceberg/manifest-list.ts'
import type { Snapshot, TableMetadata } from '../../../schemas/iceberg/metadata.ts'
import type { Condition } from '../../../schemas/iceberg/pruning.ts'
import { unreadable } from '../../../schemas/parquet/layout.ts'
import type { CopyTables } from '../../iceberg/service.ts'
import type { Sandbox } from '../engine/sandbox.ts'
import { OPERATIONS, PARALLEL_READS } from './fetcher.ts'
import type { SelectOperations } from './operations.ts'
import type { TableFile } from './table-sql.ts'

const MAX_FILES = 20_000

/** Delete files are never skipped. */
export async function listFiles(
  copyTables: CopyTables,
  sandbox: Sandbox,
  metadata: TableMetadata,
  snapshot: Snapshot | undefined,
  filters: readonly Condition[][],
): Promise<{ listed: TableFile[]; skipped: number }> {
  const url = snapshot?.['manifest-list']
  if (!url) return { listed: [], skipped: 0 }
  const manifests = await copyTables
    .readFile(metadata, url)
    .then(decodeManifestList)
    .catch(naming(url))
  let listed: TableFile[] = []
  let skipped = 0
  for (const waiting = manifests.filter(hasLiveFiles); waiting.length > 0; ) {
    const listings = waiting.splice(0, PARALLEL_READS).map(async (manifest) => {
      const id = manifest.partition_spec_id
      const spec = metadata['partition-specs'].find((each) => each['spec-id'] === id)
      if (spec === undefined) throw new IcebridgeError('corrupt', `The table has no spec ${id}.`)
      const bytes = await copyTables.readFile(metadata, manifest.manifest_path)
      const listing = { bytes, manifest, spec, filters }
      return sandbox
        .call<SelectOperations, 'list'>(OPERATIONS, 'list', listing)
        .catch(naming(manifest.manifest_path))
    })
    for (const listing of await Promise.all(listings)) {
      listed = listed.concat(listing.files)
      skipped += listing.skipped
    }
    if (listed.length > MAX_FILES) {
      const message = `The query would read over ${MAX_FILES} files of one table. Narrow its WHERE, or merge the files.`
      throw new IcebridgeError('invalid', message)
    }
  }
  return { listed, skipped }
}

function naming(url: string): (error: unknown) => never {
  return (error) => {
    throw isKind(error, 'corrupt') ? unreadable(url, error) : error
  }
}
