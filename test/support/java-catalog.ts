// A REST catalog that we did not write: Iceberg's Java adapter over its JDBC catalog, on local files.
import { fileURLToPath } from 'node:url'
import { QUICK_JVM } from '../../plugins/demo/local-kafka.ts'
import { isHealthy } from '../../plugins/demo/local-worker.ts'
import { fetchJars, javaProblem, jdkProgram } from '../../plugins/demo/maven.ts'
import { LOOPBACK, reservePorts } from '../../plugins/demo/ports.ts'
import { Program } from '../../plugins/demo/programs.ts'
import { atEnd, scratchFolder, showLogOnFailure } from './cleanup.ts'

const ICEBERG_VERSION = '1.9.2'
const CACHE_NAME = `java-catalog-${ICEBERG_VERSION}`
const SOURCE = fileURLToPath(new URL('../drivers/CatalogServer.java', import.meta.url))

export interface JavaCatalog {
  readonly port: number
  readonly pid: number | undefined
  /** The REST URI, for engines. */
  readonly uri: string
  /** The worker settings that commit to this catalog. */
  readonly settings: Readonly<Record<string, string>>
}

export function javaCatalogProblem(): string | undefined {
  return javaProblem(CACHE_NAME)
}

export function fetchJavaCatalog(): Promise<string> {
  return fetchJars(CACHE_NAME, [
    `org.apache.iceberg:iceberg-core:${ICEBERG_VERSION}`,
    `org.apache.iceberg:iceberg-core:${ICEBERG_VERSION}:tests`,
    'org.eclipse.jetty:jetty-servlet:11.0.25',
    'org.xerial:sqlite-jdbc:3.49.1.0',
    'org.slf4j:slf4j-simple:2.0.17',
  ])
}

/**
 * Starts a catalog, which stops when the test file ends. With `s3Endpoint`, its files are in buckets
 * there that need no login.
 */
export async function startJavaCatalog(s3Endpoint?: string): Promise<JavaCatalog> {
  const classPath = await fetchJavaCatalog()
  const folder = await scratchFolder('java-catalog')
  const { first: port, release } = await reservePorts()
  const uri = `http://${LOOPBACK}:${port}`
  const server = new Program('The Java catalog', jdkProgram('java'), [
    ...QUICK_JVM,
    '-Xmx256m',
    '-Dorg.slf4j.simpleLogger.defaultLogLevel=error',
    `-Dorg.sqlite.tmpdir=${folder}`,
    ...['-cp', classPath, SOURCE, String(port), folder, ...(s3Endpoint ? [s3Endpoint] : [])],
  ])
  showLogOnFailure(server)
  atEnd(() => server.stop('SIGKILL').finally(release))
  await server.ready(() => isHealthy(`${uri}/v1/config`))
  const settings = { 'iceberg.catalog.type': 'rest', 'iceberg.catalog.uri': uri }
  return { port, pid: server.child.pid, uri, settings }
}
