// A real S3 server for tests: MinIO, from conda-forge unless it is installed.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { CreateBucketCommand, ListBucketsCommand, S3Client } from '@aws-sdk/client-s3'
import { cached, cachePath } from '../../plugins/demo/cache.ts'
import { isHealthy } from '../../plugins/demo/local-worker.ts'
import { LOOPBACK, reservePorts } from '../../plugins/demo/ports.ts'
import { findProgram, Program, run } from '../../plugins/demo/programs.ts'
import { S3_CREDENTIALS, S3_REGION } from './aws.ts'
import { atEnd, scratchFolder } from './cleanup.ts'
import { eventually } from './eventually.ts'

const CACHE_NAME = 'minio'

export interface Bucket {
  readonly name: string
  /** The worker settings that store objects in this bucket. */
  readonly settings: Readonly<Record<string, string>>
}

export interface S3Server {
  readonly port: number
  readonly pid: number | undefined
  readonly endpoint: string
  readonly client: S3Client
  createBucket(): Promise<Bucket>
  /** Stops, keeping the objects. */
  stop(): Promise<void>
  start(): Promise<void>
}

export function s3Problem(): string | undefined {
  if (existsSync(cachePath(CACHE_NAME)) || findProgram('minio') || findProgram('micromamba')) {
    return undefined
  }
  return 'MinIO is missing: put minio on the PATH, or micromamba, which fetches it (brew install micromamba, or see mamba.readthedocs.io)'
}

/** Returns the path of the server. */
export async function fetchMinio(): Promise<string> {
  const installed = findProgram('minio')
  if (installed !== undefined) return installed
  const folder = await cached(CACHE_NAME, async (staging) => {
    const prefix = join(staging, 'env')
    await run('micromamba', ['create', '-qy', '-p', prefix, '-c', 'conda-forge', 'minio-server'])
  })
  return join(folder, 'env', 'bin', 'minio')
}

/** Starts a server, which stops at the latest when the test file ends. */
export async function startS3(): Promise<S3Server> {
  const minio = await fetchMinio()
  const folder = await scratchFolder('s3')
  const ports = await reservePorts()
  const address = `${LOOPBACK}:${ports.first}`
  const endpoint = `http://${address}`
  const client = new S3Client({
    endpoint,
    region: S3_REGION,
    credentials: { ...S3_CREDENTIALS },
    forcePathStyle: true,
  })
  let server: Program | undefined
  let bucketCount = 0

  const s3: S3Server = {
    port: ports.first,
    get pid() {
      return server?.child.pid
    },
    endpoint,
    client,
    async start() {
      const certificates = join(folder, 'certificates')
      const args = ['server', '--address', address, '-S', certificates, join(folder, 'data')]
      server = new Program('MinIO', minio, args, { env: MINIO_ENV })
      await server.ready(() => isHealthy(`${endpoint}/minio/health/cluster`))
      await eventually(() => client.send(new ListBucketsCommand()))
    },
    async stop() {
      await server?.stop('SIGKILL')
    },
    async createBucket() {
      const name = `bucket-${++bucketCount}`
      await client.send(new CreateBucketCommand({ Bucket: name }))
      const settings = {
        'storage.url': `s3://${name}/icebridge`,
        's3.endpoint': endpoint,
        's3.region': S3_REGION,
        's3.path.style': 'true',
      }
      return { name, settings }
    },
  }
  atEnd(() => {
    client.destroy()
    return s3.stop().finally(ports.release)
  })
  await s3.start()
  return s3
}

const MINIO_ENV = {
  MINIO_ROOT_USER: S3_CREDENTIALS.accessKeyId,
  MINIO_ROOT_PASSWORD: S3_CREDENTIALS.secretAccessKey,
  MINIO_UPDATE: 'off',
  MINIO_CALLHOME_ENABLE: 'off',
  MINIO_BROWSER: 'off',
  // Lets it use the root disk and start with little memory.
  MINIO_CI_CD: 'on',
}
